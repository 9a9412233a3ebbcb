package embedded

import (
	"encoding/binary"
	"slices"

	wire "github.com/ClickHouse/ch-go/proto"
	"github.com/ClickHouse/clickhouse-go/v2/lib/column"
)

// textColumn encodes a String column straight from the caller's slice. The
// client's own would first copy it into buffers that grow, which was an eighth
// of the whole cost of storing an event.
type textColumn struct {
	column.Interface
	values []string
}

func (c textColumn) Rows() int { return len(c.values) }

func (c textColumn) Encode(buffer *wire.Buffer) {
	size := 2 * len(c.values)
	for _, value := range c.values {
		size += len(value)
	}
	out := slices.Grow(buffer.Buf, size)
	for _, value := range c.values {
		out = append(binary.AppendUvarint(out, uint64(len(value))), value...)
	}
	buffer.Buf = out
}
