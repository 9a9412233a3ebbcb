package index

import (
	"context"
	"errors"

	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/index/mapping"
	"github.com/griddlehq/griddle/internal/sqlast"
)

// restore fills in the rows' sources and versions, with one statement for each table.
func (r reader) restore(ctx context.Context, rows []*row) error {
	byTable := map[sqlast.Name][]*row{}
	for _, stored := range rows {
		byTable[stored.index.Table] = append(byTable[stored.index.Table], stored)
	}
	for table, own := range byTable {
		if err := r.restoreFrom(ctx, table, own); err != nil {
			return err
		}
	}
	return nil
}

func (r reader) restoreFrom(ctx context.Context, table sqlast.Name, rows []*row) error {
	var seq uint64
	var version uint32
	var kept mapping.Source
	selected := []sqlast.Expr{seqColumn, sqlast.Name("version"), sqlast.Name("shape"), sqlast.Name("literals")}
	destinations := []any{&seq, &version, &kept.Shape, &kept.Literals}

	bySeq, seen, slots := map[uint64]*row{}, map[*Index]bool{}, map[column]*valueSlot{}
	var indexes []*Index
	var seqs []uint64
	var times []int64
	for _, stored := range rows {
		bySeq[stored.Seq], seqs, times = stored, append(seqs, stored.Seq), append(times, stored.time)
		if seen[stored.index] {
			continue
		}
		seen[stored.index], indexes = true, append(indexes, stored.index)
		for _, field := range stored.index.Mapping.Fields {
			for _, held := range stored.index.columnsOf(field) {
				if slots[held] == nil {
					slots[held] = &valueSlot{kind: held.class.Kind()}
					selected, destinations = append(selected, held.allValues()), append(destinations, slots[held].destination())
				}
			}
		}
	}

	err := r.trace.Query(ctx, "source", sqlast.Select{
		Columns: selected,
		From:    table,
		Where:   sqlast.And(ofIndexes(indexes), sqlast.Op(timeOfRow, sqlast.In, sqlast.Bind(clickhouse.Ints(times))), among(seqColumn, seqs)),
	}, func(result clickhouse.Row) (err error) {
		if err := result.Scan(destinations...); err != nil {
			return err
		}
		stored := bySeq[seq]
		delete(bySeq, seq)
		values := make([][]mapping.Value, len(stored.index.Mapping.Fields))
		for number, field := range stored.index.Mapping.Fields {
			for _, held := range stored.index.columnsOf(field) {
				for _, value := range slots[held].values() {
					values[number] = append(values[number], mapping.Value{Int: value.Int(), Float: value.Float(), Text: value.String()})
				}
			}
		}
		stored.Version = version
		stored.Source, err = stored.index.Mapping.Restore(kept, values)
		return err
	})
	if err == nil && len(bySeq) > 0 {
		return errors.New("BUG: a row left the disk while it was being read")
	}
	return err
}

// columnsOf lists the columns in which an index has values of a field.
func (i *Index) columnsOf(field *mapping.Field) (columns []column) {
	if i.shape(field)&scalars != 0 {
		columns = append(columns, scalarColumn(field))
	}
	if i.shape(field)&arrays != 0 {
		columns = append(columns, arrayColumn(field))
	}
	return columns
}

// allValues spells a column as an array, whatever its own type.
func (c column) allValues() sqlast.Expr {
	switch {
	case c.class == mapping.Text:
		return sqlast.Call("array", c.name())
	case c.array:
		return spellArray(c.path, c.class, arrays, c.class.Kind())
	default:
		return spellArray(c.path, c.class, scalars, c.class.Kind())
	}
}
