package tune

import (
	"context"
	"slices"

	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/engine/requestlog"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/store/project"
)

// inventory is the tables, what they have been given, and the workload, at one time.
type inventory struct {
	*Tuner
	workload requestlog.Workload
	tables   []*table
	sizes    map[sqlast.Name]size
	records  map[subject]record
	// additions are the hot columns and the rollups that exist, anyone's.
	additions []*addition
}

type addition struct {
	subject
	on *table
	// record is zero for a default rollup.
	record record
	// retired marks a column that reads no longer name, and that is not yet dropped.
	retired bool
	storage
	reads uint64
}

// isOurs reports whether the tuner may remove it. Nobody else makes hot columns.
func (a *addition) isOurs() bool { return a.kind == Column || a.record.state == added }

func (a *addition) use() source.Use {
	kinds := map[Kind]source.UseKind{Column: source.Extracted, Rollup: source.Rollable}
	return source.Use{Kind: kinds[a.kind], Table: string(a.table), Field: a.field}
}

// takeInventory looks at one project's workload, or at all if it is zero.
func (t *Tuner) takeInventory(ctx context.Context, of project.Project) (_ *inventory, err error) {
	s, projects := &inventory{Tuner: t}, []project.Project{of}
	if of.ID == 0 {
		projects = t.Projects.List()
	}
	if s.workload, err = t.Requests.Workload(ctx, of.ID, idleSpan); err != nil {
		return nil, err
	}
	if s.tables, err = t.tables(ctx, projects); err != nil {
		return nil, err
	}
	if s.sizes, err = t.tableSizes(ctx); err != nil {
		return nil, err
	}
	if s.records, err = t.history.read(ctx); err != nil {
		return nil, err
	}
	for _, table := range s.tables {
		if err := s.list(ctx, table); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *inventory) list(ctx context.Context, on *table) error {
	note := func(kind Kind, field string) *addition {
		of := subject{on.name, kind, field}
		s.additions = append(s.additions, &addition{subject: of, on: on, record: s.records[of]})
		return s.additions[len(s.additions)-1]
	}
	if on.columns != nil {
		columns, err := s.Columns.List(ctx, on.columns)
		if err != nil {
			return err
		}
		for _, column := range columns {
			note(Column, column.Field).retired = column.Retired
		}
	}
	if on.rollups != nil {
		fields, err := s.Rollups.Fields(ctx, on.rollups)
		for _, field := range fields {
			note(Rollup, field)
		}
		return err
	}
	return nil
}

func find(tables []*table, name sqlast.Name) *table {
	if at := slices.IndexFunc(tables, func(t *table) bool { return t.name == name }); at >= 0 {
		return tables[at]
	}
	return nil
}

func (s *inventory) has(of subject) bool {
	return slices.ContainsFunc(s.additions, func(a *addition) bool { return a.subject == of })
}

// unused lists the additions that nothing has read for idleSpan, and counts the
// reads of all. It is only as wide as the workload, so of a shared table it
// holds only where that is everyone's.
func (s *inventory) unused(ctx context.Context) (unused []*addition, err error) {
	fields := []string{""}
	for _, a := range s.additions {
		fields = append(fields, a.field)
	}
	counts, err := s.workload.Counts(ctx, fields)
	if err != nil {
		return nil, err
	}
	for _, a := range s.additions {
		a.reads = counts[a.use()]
	}
	first, err := s.workload.First(ctx)
	if err != nil || first.IsZero() || s.Now().Sub(first) < minWatched {
		return nil, err
	}

	// Totals are read from whichever rollup is smallest, which is listed first, so one must stay for them.
	served := map[sqlast.Name]bool{}
	for _, a := range s.additions {
		served[a.table] = served[a.table] || a.kind == Rollup && a.reads > 0
	}
	for _, a := range s.additions {
		totals := counts[source.Use{Kind: source.Rollable, Table: string(a.table)}]
		if a.kind == Rollup && !served[a.table] {
			a.reads, served[a.table] = totals, true
		}
		// A column without a record is of unknown age.
		young := s.Now().Sub(a.record.since) < idleSpan || a.kind == Column && a.record.state != added
		if a.reads == 0 && !young && !a.retired {
			unused = append(unused, a)
		}
	}
	return unused, nil
}
