package index

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/source"
	"github.com/griddlehq/griddle/internal/sqlast"
)

// Document is a stored document.
type Document struct {
	Index, ID string
	Version   uint32
	Seq       uint64
	// Source is the JSON as it was sent.
	Source []byte
}

// row is a document, and where it lies.
type row struct {
	Document
	index  *Index
	time   int64
	period uint32
}

type documentKey struct {
	indexID uint64
	id      string
}

// generatedID spells the row's place, so it takes no disk. Both numbers are
// microseconds, which have 14 digits from 1978 to 4253.
func generatedID(indexID, seq uint64) string { return fmt.Sprintf("%014X%014X", indexID, seq) }

var idOfRow = sqlast.Call("if", sqlast.Call("empty", idColumn),
	sqlast.Call("concat", sqlast.Call("hex", indexIDColumn), sqlast.Call("hex", seqColumn)), idColumn)

func parseGeneratedID(id string) (indexID, seq uint64, ok bool) {
	indexID, _ = strconv.ParseUint(id[:len(id)/2], 16, 64)
	seq, err := strconv.ParseUint(id[len(id)/2:], 16, 64)
	return indexID, seq, err == nil && generatedID(indexID, seq) == id
}

// Get reads one document, or gives one without a Source if there is none.
func (s *Store) Get(ctx context.Context, projectID uint64, name, id string) (Document, error) {
	catalog, done, err := s.read(ctx, projectID)
	if err != nil {
		return Document{}, err
	}
	defer done()
	indexes, err := catalog.Resolve(name, Options{ForbidNone: true})
	switch {
	case err != nil:
		return Document{}, err
	case len(indexes) > 1:
		return Document{}, refuse(Illegal, "", "[%s] stands for more than one index, so it cannot be asked for a single document", name)
	case indexes[0].IsView():
		return Document{}, refuse(Illegal, name, "reading a document of [%s] by its id is not supported by Griddle; search for it", name)
	}
	index := indexes[0]
	absent, key := Document{Index: index.Name, ID: id}, documentKey{index.ID, id}
	if index.Documents() == 0 {
		return absent, nil
	}
	r := catalog.reader(s.db, "index.get")
	found, err := r.find(ctx, index.Table, map[documentKey]*Index{key: index})
	if err != nil || found[key] == nil {
		return absent, err
	}
	err = r.restore(ctx, []*row{found[key]})
	return found[key].Document, err
}

// reader reads single rows of a catalog.
type reader struct {
	*Catalog
	trace *source.Trace
}

func (c *Catalog) reader(db clickhouse.DB, tag string) reader {
	return reader{c, &source.Trace{DB: db, Tag: tag}}
}

// pin leaves out the rows of a table that are newer than the catalog, or that have left it.
func (c *Catalog) pin(indexes []*Index) sqlast.Expr {
	conditions := []sqlast.Expr{sqlast.Op(seqColumn, sqlast.LessOrEqual, sqlast.Bind(clickhouse.Uint(c.lastSeq)))}
	for _, index := range indexes {
		if index.leaving != nil {
			conditions = append(conditions, sqlast.Not(sqlast.And(ofIndexes([]*Index{index}), index.leaving)))
		}
	}
	return sqlast.And(conditions...)
}

func ofIndexes(indexes []*Index) sqlast.Expr {
	ids := make([]uint64, len(indexes))
	for i, index := range indexes {
		ids[i] = index.ID
	}
	return among(indexIDColumn, ids)
}

func among(column sqlast.Name, numbers []uint64) sqlast.Expr {
	if len(numbers) == 0 {
		return sqlast.Bool(false)
	}
	return sqlast.Op(column, sqlast.In, sqlast.Bind(clickhouse.Uints(numbers)))
}

// withIDs narrows a table to the rows that may have those ids.
func withIDs(keys []documentKey) sqlast.Expr {
	var hashes, seqs []uint64
	for _, key := range keys {
		hashes = append(hashes, hashID(key.id))
		if indexID, seq, generated := parseGeneratedID(key.id); generated && indexID == key.indexID {
			seqs = append(seqs, seq)
		}
	}
	return sqlast.Or(among("id_hash", hashes), among(seqColumn, seqs))
}

var timeOfRow = sqlast.Call("toUnixTimestamp64Milli", timeColumn)

// find gives the rows of one table that have those ids, without their sources.
func (r reader) find(ctx context.Context, table sqlast.Name, wanted map[documentKey]*Index) (map[documentKey]*row, error) {
	found, indexes := map[documentKey]*row{}, map[*Index]bool{}
	if len(wanted) == 0 {
		return found, nil
	}
	for _, index := range wanted {
		indexes[index] = true
	}
	searched := slices.Collect(maps.Keys(indexes))
	return found, r.trace.Query(ctx, "find", sqlast.Select{
		Columns: []sqlast.Expr{indexIDColumn, idOfRow, sqlast.Name("version"), seqColumn, timeOfRow, sqlast.Name("period")},
		From:    table,
		Where:   sqlast.And(ofIndexes(searched), withIDs(slices.Collect(maps.Keys(wanted))), r.pin(searched)),
	}, func(result clickhouse.Row) error {
		var indexID uint64
		var stored row
		if err := result.Scan(&indexID, &stored.ID, &stored.Version, &stored.Seq, &stored.time, &stored.period); err != nil {
			return err
		}
		key := documentKey{indexID, stored.ID}
		if stored.index = wanted[key]; stored.index != nil {
			stored.Index, found[key] = stored.index.Name, &stored
		}
		return nil
	})
}
