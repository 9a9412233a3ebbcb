package rebuild

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// part is an active part that has rows. It holds the blocks from first to last.
type part struct {
	name, partition string
	first, last     int64
	rows, bytes     uint64
}

// parts are in the order of their partitions.
type parts []part

// Patch parts hold lightweight updates, which reading applies to the others.
const partsSQL = `SELECT name, partition_id, min_block_number, max_block_number, rows, bytes_on_disk
FROM system.parts
WHERE database = currentDatabase() AND table = {table:String} AND active AND rows > 0 AND NOT startsWith(name, 'patch-')
ORDER BY partition_id, min_block_number`

func (s session) parts(ctx context.Context, table string) (parts, error) {
	return collect(ctx, s, statement("list", partsSQL, ofTable(table)), func(p *part) []any {
		return []any{&p.name, &p.partition, &p.first, &p.last, &p.rows, &p.bytes}
	})
}

// pass reports whether a part has blocks above the watermark.
func (ps parts) pass(w watermark) bool {
	return slices.ContainsFunc(ps, func(p part) bool { return p.last > w.in(p.partition) })
}

func (ps parts) partitions() (ids []string) {
	for _, p := range ps {
		ids = append(ids, p.partition)
	}
	return slices.Compact(ids)
}

func (ps parts) rows() (rows uint64) {
	for _, p := range ps {
		rows += p.rows
	}
	return rows
}

// straddle reports whether a part has blocks from both sides of the watermark.
func (ps parts) straddle(w watermark) bool {
	return slices.ContainsFunc(ps, func(p part) bool { return p.first <= w.in(p.partition) && w.in(p.partition) < p.last })
}

// cover reports whether each of the earlier parts is still there, merged or not.
func (ps parts) cover(earlier parts) bool {
	byPartition := map[string]parts{}
	for _, p := range ps {
		byPartition[p.partition] = append(byPartition[p.partition], p)
	}
	return !slices.ContainsFunc(earlier, func(old part) bool {
		return !slices.ContainsFunc(byPartition[old.partition], func(p part) bool { return p.first <= old.first && old.last <= p.last })
	})
}

// mutations is what has been done to a table's rows, other than inserts.
type mutations struct {
	// last is the block number of the latest mutation or lightweight update.
	last int64
	// sum is of all those numbers. In a replicated table, a later one need not be higher.
	sum        int64
	unfinished uint64
}

const mutationsSQL = `SELECT max(block), sum(block + 1), countIf(NOT done) FROM
(
    SELECT arrayMax(block_numbers.number) AS block, is_done AS done
    FROM system.mutations WHERE database = currentDatabase() AND table = {table:String}
    UNION ALL
    SELECT max_block_number, 1
    FROM system.parts WHERE database = currentDatabase() AND table = {table:String} AND startsWith(name, 'patch-')
)`

func (s session) mutations(ctx context.Context, table string) (m mutations, err error) {
	err = s.scan(ctx, statement("list", mutationsSQL, ofTable(table)), &m.last, &m.sum, &m.unfinished)
	return m, err
}

// blocksOf reads a part's name, which is PARTITION_FIRST_LAST_LEVEL.
func blocksOf(name string) (first, last int64) {
	_, numbers, _ := strings.Cut(name, "_")
	_, _ = fmt.Sscanf(numbers, "%d_%d_", &first, &last) // Zeros make the caller take the safe way.
	return first, last
}
