package embedded

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	wire "github.com/ClickHouse/ch-go/proto"
	"github.com/ClickHouse/clickhouse-go/v2/lib/column"
	"github.com/ClickHouse/clickhouse-go/v2/lib/proto"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// Blocks are read and written by the official client's columns, so Go types
// mean here what they mean against a server.

// fileRevision is the protocol revision of Native as a file format.
const fileRevision = 0

var serverContext = &column.ServerContext{Timezone: time.UTC}

// decoder keeps its read buffer from one result to the next.
type decoder struct {
	source bytes.Reader
	reader *wire.Reader
}

// decode passes each row of the blocks in data to each. After an error the
// decoder must not be used again.
func (d *decoder) decode(data []byte, each func(clickhouse.Row) error) error {
	if d.reader == nil {
		d.reader = wire.NewReader(&d.source)
	}
	d.source.Reset(data)
	for {
		block := proto.Block{ServerContext: serverContext}
		if err := block.Decode(d.reader, fileRevision); err != nil {
			if errors.Is(err, io.EOF) && block.Columns == nil {
				return nil
			}
			return fmt.Errorf("decode result: %w", err)
		}
		current := &row{columns: block.Columns}
		for rows := block.Rows(); current.index < rows; current.index++ {
			if err := each(current); err != nil {
				return err
			}
		}
	}
}

type row struct {
	columns []column.Interface
	index   int
}

func (r *row) Scan(destinations ...any) error {
	if len(destinations) != len(r.columns) {
		return fmt.Errorf("scan: got %d destinations for %d columns", len(destinations), len(r.columns))
	}
	for i, source := range r.columns {
		if err := source.ScanRow(destinations[i], r.index); err != nil {
			return fmt.Errorf("scan %s: %w", source.Name(), err)
		}
	}
	return nil
}

func newBlock(columns []clickhouse.Column) (*proto.Block, error) {
	block := &proto.Block{ServerContext: serverContext}
	for i, source := range columns {
		err := block.AddColumn(source.Name, column.Type(source.Type))
		if texts, ok := source.Values.([]string); ok && source.Type == "String" {
			block.Columns[i] = textColumn{block.Columns[i], texts}
		} else if err == nil {
			_, err = block.Columns[i].Append(source.Values)
		}
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", source.Name, err)
		}
		if rows := block.Columns[i].Rows(); rows != block.Rows() {
			return nil, fmt.Errorf("column %s has %d values, but %s has %d", source.Name, rows, columns[0].Name, block.Rows())
		}
	}
	return block, nil
}

// encode writes block a column at a time, so that the engine parses one while
// the next is made. It stops early if write is false.
func encode(block *proto.Block, write func([]byte) bool) error {
	var buffer wire.Buffer
	if err := block.EncodeHeader(&buffer, fileRevision); err != nil {
		return err
	}
	for i := range block.Columns {
		if err := block.EncodeColumn(&buffer, fileRevision, i); err != nil {
			return err
		}
		if !write(buffer.Buf) {
			break
		}
		buffer.Reset()
	}
	return nil
}
