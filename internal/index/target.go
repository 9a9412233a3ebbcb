package index

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/project"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/source"
	"github.com/griddlehq/griddle/internal/sqlast"
)

// Target is what an expression stood for when it was opened, as one source. Its
// metrics have the zero grain. With the window calendar.Always it has every
// document, those without a time too.
type Target struct {
	source.Source
	// Indexes are in order of name. There may be none.
	Indexes []*Index

	// One of these is set.
	set  *indexSet
	view *View

	done func()
}

// Open resolves an expression for reading. The caller must Close the target, and
// write nothing before that: a write that removes rows waits for their readers.
func (s *Store) Open(ctx context.Context, p project.Project, expression string, options Options) (*Target, error) {
	asOf := time.Now()
	catalog, done, err := s.read(ctx, p.ID)
	if err != nil {
		return nil, err
	}
	target := &Target{done: done}
	if target.Indexes, err = catalog.Resolve(expression, options); err == nil {
		err = s.open(ctx, p, target, catalog, asOf)
	}
	if err != nil {
		done()
		return nil, err
	}
	return target, nil
}

func (s *Store) open(ctx context.Context, p project.Project, target *Target, catalog *Catalog, asOf time.Time) (err error) {
	switch at := slices.IndexFunc(target.Indexes, (*Index).IsView); {
	case at < 0:
		target.set, err = s.newSet(catalog, asOf, target.Indexes)
		target.Source = target.set
	case len(target.Indexes) > 1:
		err = refuse(Illegal, "", "searching [%s] together with other indexes is not supported by Griddle", target.Indexes[at].Name)
	default:
		target.done()
		target.view = new(View)
		*target.view, target.Source, err = s.openView(ctx, p, target.Indexes[0].Name)
	}
	return err
}

// Close lets the rows go that only this target still needs.
func (t *Target) Close() { t.done() }

// Field finds a field, a multi-field, a field's alias, _id or _index. An object is none.
func (t *Target) Field(name string) (FieldInfo, bool) {
	if info, found := metadata[name]; found {
		return info, true
	}
	if t.view != nil {
		return t.view.field(name)
	}
	return t.set.describe(name)
}

// Fields lists what Field finds, by name, without _id and _index.
func (t *Target) Fields() (fields []FieldInfo) {
	names := map[string]bool{}
	for _, index := range t.Indexes {
		for _, path := range index.Mapping.Paths() {
			if !names[path] {
				names[path] = true
				if info, found := t.Field(path); found {
					fields = append(fields, info)
				}
			}
		}
	}
	slices.SortFunc(fields, func(a, b FieldInfo) int { return strings.Compare(a.Name, b.Name) })
	return fields
}

// WithIDs keeps the documents that have one of the ids.
func (t *Target) WithIDs(ids ...string) query.Filter {
	if t.view != nil {
		return query.Is(ID, ids...)
	}
	narrowing := byPlace{}
	for _, id := range ids {
		narrowing.hashes = append(narrowing.hashes, hashID(id))
		if indexID, seq, generated := parseGeneratedID(id); generated && slices.ContainsFunc(t.Indexes, func(index *Index) bool { return index.ID == indexID }) {
			narrowing.seqs = append(narrowing.seqs, query.IntValue(int64(seq)))
		}
	}
	return query.All{narrowing, query.Is(ID, ids...)}
}

// byPlace narrows a search for ids to the granules that the table's indexes point to.
type byPlace struct {
	hashes []uint64
	seqs   []query.Value
}

func (f byPlace) Condition(row query.Row) sqlast.Expr {
	return sqlast.Or(
		sqlast.Op(row(idHashField), sqlast.In, sqlast.Bind(clickhouse.Uints(f.hashes))),
		query.In{Field: Doc, Values: f.seqs}.Condition(row))
}
