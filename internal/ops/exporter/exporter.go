// Package exporter writes events as NDJSON, CSV or Parquet, in forms that the
// importer reads back to the same events.
package exporter

import (
	"bufio"
	"fmt"
	"io"
	"iter"

	"github.com/griddlehq/griddle/internal/store/event"
)

// Format is a kind of file.
type Format string

// Spreadsheet is CSV in which no cell can be taken for a formula.
const (
	NDJSON      Format = "ndjson"
	CSV         Format = "csv"
	Spreadsheet Format = "spreadsheet"
	Parquet     Format = "parquet"
)

// Formats lists what Write takes.
var Formats = []Format{NDJSON, CSV, Spreadsheet, Parquet}

// Columns is the header of a CSV export.
var Columns = []string{"id", "event", "timestamp", "distinct_id", "session_id", "properties"}

// FailureMark is the last line of an export that failed. Without it, a
// reader at the far end of a pipe would see a shorter file that is sound.
const FailureMark = "INCOMPLETE: griddle export failed before this point"

// An encoder writes one format. Only finish makes a Parquet file readable.
type encoder interface {
	write(event.Input) error
	finish() error
}

// Write encodes events until they end or fail, and returns how many it wrote.
func Write(w io.Writer, format Format, events iter.Seq2[event.Input, error]) (count int, err error) {
	out := bufio.NewWriterSize(w, 64<<10)
	var enc encoder
	switch format {
	case NDJSON:
		enc = ndjsonEncoder{out}
	case CSV, Spreadsheet:
		enc = newCSVEncoder(out, format == Spreadsheet)
	case Parquet:
		enc = newParquetEncoder(out)
	default:
		return 0, fmt.Errorf("unknown format %q", format)
	}
	for in, err := range events {
		if err == nil {
			err = enc.write(in)
		}
		if err != nil {
			// The first error is the one to report.
			if format == Parquet || enc.finish() == nil {
				_, _ = out.WriteString(FailureMark + "\n")
				_ = out.Flush()
			}
			return count, err
		}
		count++
	}
	if err := enc.finish(); err != nil {
		return count, err
	}
	return count, out.Flush()
}

type ndjsonEncoder struct{ out *bufio.Writer }

func (e ndjsonEncoder) write(in event.Input) error {
	_, err := e.out.Write(append(in.AppendJSON(e.out.AvailableBuffer()), '\n'))
	return err
}

func (ndjsonEncoder) finish() error { return nil }
