package exporter

import (
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/griddlehq/griddle/internal/store/event"
)

// rowGroupBytes bounds, before compression, the rows that wait in memory.
const rowGroupBytes = 64 << 20

type parquetRow struct {
	ID         string `parquet:"id"`
	Event      string `parquet:"event,dict"`
	Timestamp  int64  `parquet:"timestamp,timestamp(millisecond)"`
	DistinctID string `parquet:"distinct_id"`
	SessionID  string `parquet:"session_id"`
	Properties string `parquet:"properties"`
}

type parquetEncoder struct {
	out     *parquet.GenericWriter[parquetRow]
	waiting int
}

func newParquetEncoder(out io.Writer) *parquetEncoder {
	return &parquetEncoder{out: parquet.NewGenericWriter[parquetRow](out, parquet.Compression(&parquet.Zstd))}
}

func (e *parquetEncoder) write(in event.Input) error {
	row := parquetRow{in.ID, in.Event, in.Timestamp.UnixMilli(), in.DistinctID, in.SessionID, string(in.Properties.AppendJSON(nil))}
	if _, err := e.out.Write([]parquetRow{row}); err != nil {
		return err
	}
	if e.waiting += len(row.ID) + len(row.Event) + len(row.DistinctID) + len(row.SessionID) + len(row.Properties); e.waiting < rowGroupBytes {
		return nil
	}
	e.waiting = 0
	return e.out.Flush()
}

func (e *parquetEncoder) finish() error { return e.out.Close() }
