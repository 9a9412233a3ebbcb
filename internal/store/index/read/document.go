package read

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/store/index"
)

// Document is a stored document.
type Document struct {
	Index, ID string
	Version   uint32
	Seq       uint64
	// Source is the JSON as it was sent.
	Source []byte
}

// Stored is a document, and where it lies.
type Stored struct {
	Document
	Row index.Row
}

// Key names a document.
type Key struct {
	IndexID uint64
	ID      string
}

// GeneratedID is made of the row's index and sequence number, so it takes no disk. Both numbers are
// microseconds, which have 14 digits from 1978 to 4253.
func GeneratedID(indexID, seq uint64) string { return fmt.Sprintf("%014X%014X", indexID, seq) }

var idOfRow = sqlast.Call("if", sqlast.Call("empty", index.IDColumn),
	sqlast.Call("concat", sqlast.Call("hex", index.IndexIDColumn), sqlast.Call("hex", index.SeqColumn)), index.IDColumn)

func parseGeneratedID(id string) (indexID, seq uint64, ok bool) {
	indexID, _ = strconv.ParseUint(id[:len(id)/2], 16, 64)
	seq, err := strconv.ParseUint(id[len(id)/2:], 16, 64)
	return indexID, seq, err == nil && GeneratedID(indexID, seq) == id
}

// Get reads one document, or gives one without a Source if there is none.
func (s *Reader) Get(ctx context.Context, projectID uint64, name, id string) (Document, error) {
	catalog, done, err := s.indexes.Open(ctx, projectID)
	if err != nil {
		return Document{}, err
	}
	defer done()
	indexes, err := catalog.Resolve(name, index.Options{ForbidNone: true})
	switch {
	case err != nil:
		return Document{}, err
	case len(indexes) > 1:
		return Document{}, index.Refuse(index.Illegal, "", "[%s] stands for more than one index, so it cannot be asked for a single document", name)
	case indexes[0].IsView():
		return Document{}, index.Refuse(index.Illegal, name, "reading a document of [%s] by its id is not supported by Griddle; search for it", name)
	}
	idx := indexes[0]
	absent, key := Document{Index: idx.Name, ID: id}, Key{idx.ID, id}
	if idx.Documents() == 0 {
		return absent, nil
	}
	r := Lookup{catalog, &source.Trace{DB: s.db, Tag: "index.get"}}
	found, err := r.Find(ctx, idx.Table, map[Key]*index.Index{key: idx})
	if err != nil || found[key] == nil {
		return absent, err
	}
	err = r.LoadSources(ctx, []*Stored{found[key]})
	return found[key].Document, err
}

// Lookup reads single rows of a catalog.
type Lookup struct {
	Catalog *index.Catalog
	Trace   *source.Trace
}

// withIDs narrows a table to the rows that may have those ids.
func withIDs(keys []Key) sqlast.Expr {
	var hashes, seqs []uint64
	for _, key := range keys {
		hashes = append(hashes, HashID(key.ID))
		if indexID, seq, generated := parseGeneratedID(key.ID); generated && indexID == key.IndexID {
			seqs = append(seqs, seq)
		}
	}
	return sqlast.Or(index.Among("id_hash", hashes), index.Among(index.SeqColumn, seqs))
}

var timeOfRow = sqlast.Call("toUnixTimestamp64Milli", index.TimeColumn)

// Find gives the rows of one table that have those ids, without their sources.
func (r Lookup) Find(ctx context.Context, table sqlast.Name, wanted map[Key]*index.Index) (map[Key]*Stored, error) {
	found, indexes := map[Key]*Stored{}, map[*index.Index]bool{}
	if len(wanted) == 0 {
		return found, nil
	}
	for _, idx := range wanted {
		indexes[idx] = true
	}
	searched := slices.Collect(maps.Keys(indexes))
	return found, r.Trace.Query(ctx, "find", sqlast.Select{
		Columns: []sqlast.Expr{index.IndexIDColumn, idOfRow, sqlast.Name("version"), index.SeqColumn, timeOfRow, sqlast.Name("period")},
		From:    table,
		Where:   sqlast.And(index.RowsOf(searched), withIDs(slices.Collect(maps.Keys(wanted))), r.Catalog.Visible(searched)),
	}, func(result clickhouse.Row) error {
		var indexID uint64
		var stored Stored
		if err := result.Scan(&indexID, &stored.ID, &stored.Version, &stored.Seq, &stored.Row.Time, &stored.Row.Period); err != nil {
			return err
		}
		key := Key{indexID, stored.ID}
		if stored.Row.Index = wanted[key]; stored.Row.Index != nil {
			stored.Index, stored.Row.Seq, found[key] = stored.Row.Index.Name, stored.Seq, &stored
		}
		return nil
	})
}

// HashID is what the column id_hash holds.
func HashID(id string) uint64 {
	if id == "" {
		return 0
	}
	return xxh3.HashString(id)
}
