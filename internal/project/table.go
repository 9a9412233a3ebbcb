package project

import (
	"context"
	"fmt"
	"time"

	"github.com/griddlehq/griddle/internal/clickhouse"
)

// table holds documents by name; the highest version of a name is its current one.
// Callers write one at a time.
type table struct {
	db   clickhouse.DB
	name string
	// latest is the highest number that next has given or load has seen.
	latest uint64
}

// next gives a number above all earlier ones, even those of failed writes. It
// follows the clock so that numbers are not reused after a restore either.
func (t *table) next() uint64 {
	t.latest = max(t.latest+1, uint64(time.Now().UnixMicro()))
	return t.latest
}

func (t *table) load(ctx context.Context) (map[string]string, error) {
	documents := map[string]string{}
	_, err := t.db.Query(ctx, clickhouse.Statement{
		SQL:    "SELECT name, max(version), argMax(document, version) FROM {table:Identifier} GROUP BY name",
		Params: clickhouse.Params{"table": clickhouse.Identifier(t.name)},
		Tag:    "project.load",
	}, func(row clickhouse.Row) error {
		var name, document string
		var version uint64
		if err := row.Scan(&name, &version, &document); err != nil {
			return err
		}
		t.latest = max(t.latest, version)
		if document != "" {
			documents[name] = document
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("load %s: %w", t.name, err)
	}
	return documents, nil
}

// put stores a document; an empty one removes the name. It runs to its end even
// if the caller hangs up, or the table could hold a change that memory lacks.
func (t *table) put(ctx context.Context, name, document string) error {
	err := t.db.Insert(context.WithoutCancel(ctx), clickhouse.Batch{
		Table: t.name,
		Tag:   "project.save",
		Columns: []clickhouse.Column{
			{Name: "name", Type: "String", Values: []string{name}},
			{Name: "version", Type: "UInt64", Values: []uint64{t.next()}},
			{Name: "document", Type: "String", Values: []string{document}},
		},
	})
	if err != nil {
		return fmt.Errorf("write to %s: %w", t.name, err)
	}
	return nil
}
