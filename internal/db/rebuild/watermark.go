package rebuild

import (
	"fmt"
	"maps"
	"slices"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// watermark parts a table's earlier inserts from its later ones, by their block numbers.
type watermark struct {
	// To is the last of the earlier blocks.
	To int64
	// ToIn takes its place in the partitions of a replicated table, which numbers each one's blocks apart.
	ToIn map[string]int64 `json:",omitempty"`
}

// beforeAll is below any block number.
var beforeAll = watermark{To: -1}

func (w watermark) in(partition string) int64 {
	if block, ok := w.ToIn[partition]; ok {
		return block
	}
	return w.To
}

// above is the watermark that also has the parts below it.
//
// A table on one server numbers its blocks under the lock that commits them, so none with a
// lower number can appear later. In a replicated table one can, until job.settle has returned.
func (w watermark) above(present parts, replicated bool) watermark {
	raised := watermark{w.To, map[string]int64{}}
	maps.Copy(raised.ToIn, w.ToIn)
	for _, p := range present {
		if replicated {
			raised.ToIn[p.partition] = max(raised.in(p.partition), p.last)
		} else {
			raised.To = max(raised.To, p.last)
		}
	}
	return raised
}

// sql is the watermark in a row's partition. It takes the parameters that bind gives under that name.
func (w watermark) sql(name string) string {
	if len(w.ToIn) == 0 {
		return fmt.Sprintf("{%s:Int64}", name)
	}
	return fmt.Sprintf("transform(toString(_partition_id), {%[1]s_ids:Array(String)}, {%[1]s_blocks:Array(Int64)}, {%[1]s:Int64})", name)
}

func (w watermark) bind(params clickhouse.Params, name string) {
	ids := slices.Sorted(maps.Keys(w.ToIn))
	blocks := make([]int64, len(ids))
	for i, id := range ids {
		blocks[i] = w.ToIn[id]
	}
	params[name], params[name+"_ids"], params[name+"_blocks"] = clickhouse.Int(w.To), clickhouse.Strings(ids), clickhouse.Ints(blocks)
}

// describeLater says for people which blocks are above the watermark.
func (w watermark) describeLater() string {
	if len(w.ToIn) == 0 {
		return fmt.Sprintf("from block %d on", w.To+1)
	}
	return fmt.Sprintf("after these blocks of its partitions and in any other partition: %v", w.ToIn)
}
