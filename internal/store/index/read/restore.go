package read

import (
	"context"
	"errors"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/store/index"
	"github.com/griddlehq/griddle/internal/store/index/mapping"
)

// LoadSources fills in the rows' sources and versions, with one statement for each table.
func (r Lookup) LoadSources(ctx context.Context, rows []*Stored) error {
	byTable := map[sqlast.Name][]*Stored{}
	for _, stored := range rows {
		byTable[stored.Row.Index.Table] = append(byTable[stored.Row.Index.Table], stored)
	}
	for table, own := range byTable {
		if err := r.loadFrom(ctx, table, own); err != nil {
			return err
		}
	}
	return nil
}

func (r Lookup) loadFrom(ctx context.Context, table sqlast.Name, rows []*Stored) error {
	var seq uint64
	var version uint32
	var kept mapping.Source
	selected := []sqlast.Expr{index.SeqColumn, sqlast.Name("version"), sqlast.Name("shape"), sqlast.Name("literals")}
	destinations := []any{&seq, &version, &kept.Shape, &kept.Literals}

	bySeq, seen, slots := map[uint64]*Stored{}, map[*index.Index]bool{}, map[index.Column]*valueSlot{}
	var indexes []*index.Index
	var seqs []uint64
	var times []int64
	for _, stored := range rows {
		bySeq[stored.Seq], seqs, times = stored, append(seqs, stored.Seq), append(times, stored.Row.Time)
		if seen[stored.Row.Index] {
			continue
		}
		seen[stored.Row.Index], indexes = true, append(indexes, stored.Row.Index)
		for _, field := range stored.Row.Index.Mapping.Fields {
			for _, held := range stored.Row.Index.Columns(field) {
				if slots[held] == nil {
					slots[held] = &valueSlot{kind: held.Class.Kind()}
					selected, destinations = append(selected, allValues(held)), append(destinations, slots[held].destination())
				}
			}
		}
	}

	err := r.Trace.Query(ctx, "source", sqlast.Select{
		Columns: selected,
		From:    table,
		Where:   sqlast.And(index.RowsOf(indexes), sqlast.Op(timeOfRow, sqlast.In, sqlast.Bind(clickhouse.Ints(times))), index.Among(index.SeqColumn, seqs)),
	}, func(result clickhouse.Row) (err error) {
		if err := result.Scan(destinations...); err != nil {
			return err
		}
		stored := bySeq[seq]
		delete(bySeq, seq)
		values := make([][]mapping.Value, len(stored.Row.Index.Mapping.Fields))
		for number, field := range stored.Row.Index.Mapping.Fields {
			for _, held := range stored.Row.Index.Columns(field) {
				for _, value := range slots[held].values() {
					values[number] = append(values[number], mapping.Value{Int: value.Int(), Float: value.Float(), Text: value.String()})
				}
			}
		}
		stored.Version = version
		stored.Source, err = stored.Row.Index.Mapping.Restore(kept, values)
		return err
	})
	if err == nil && len(bySeq) > 0 {
		return errors.New("BUG: a row left the disk while it was being read")
	}
	return err
}

// allValues reads a column as an array, whatever its own type.
func allValues(c index.Column) sqlast.Expr {
	switch {
	case c.Class == mapping.Text:
		return sqlast.Call("array", c.Name())
	case c.Array:
		return arrayExpr(c.Path, c.Class, index.Arrays, c.Class.Kind())
	default:
		return arrayExpr(c.Path, c.Class, index.Scalars, c.Class.Kind())
	}
}
