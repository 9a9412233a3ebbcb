package native

import (
	"slices"

	"github.com/ClickHouse/ch-go/compress"
	wire "github.com/ClickHouse/ch-go/proto"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// File is a table in the Native format.
func File(table *clickhouse.External) []byte { return appendColumn(nil, table, 0) }

func appendColumn(to []byte, table *clickhouse.External, revision uint64) []byte {
	b := wire.Buffer{Buf: to}
	b.PutUVarInt(1)
	b.PutInt(len(table.Values))
	b.PutString(table.Column)
	if b.PutString("String"); revision >= withCustomSerializing {
		b.PutBool(false)
	}
	for _, value := range table.Values {
		b.PutString(value)
	}
	return b.Buf
}

// Rewritten is the packets of the query with another statement, and a table for it.
func (q *Query) Rewritten(sql string, table *clickhouse.External) ([]byte, error) {
	b := wire.Buffer{Buf: slices.Clone(q.before)}
	b.PutString(sql)
	b.PutRaw(q.after)
	// States are hashes and samples, which would not shrink.
	frames := compress.NewWriter(compress.LevelZero, compress.None)
	for i, block := range [][]byte{appendColumn(slices.Clone(blockInfo), table, q.revision), emptyBlock} {
		wire.ClientCodeData.Encode(&b)
		b.PutString([]string{table.Table, ""}[i])
		if q.Compressed {
			if err := frames.Compress(block); err != nil {
				return nil, err
			}
			block = frames.Data
		}
		b.PutRaw(block)
	}
	return b.Buf, nil
}
