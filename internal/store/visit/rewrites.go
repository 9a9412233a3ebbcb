package visit

import (
	"context"
	"fmt"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
)

const (
	rewriteDays     = 90
	listedRewrites  = 20
	rewriteExamples = 3
)

// Rewrites is what the project's path rules make of the paths that were viewed.
type Rewrites struct {
	Paths     uint64    `json:"paths" doc:"The different paths viewed in the 90 days up to the latest event."`
	Rewritten uint64    `json:"rewritten" doc:"Those that the rules change."`
	Pages     []Rewrite `json:"pages" nullable:"false" doc:"The 20 most viewed pages that the changed paths become."`
}

// Rewrite is one page, with the paths that the rules turn into it.
type Rewrite struct {
	Page     string   `json:"page"`
	Paths    uint64   `json:"paths"`
	Views    uint64   `json:"views"`
	Examples []string `json:"examples" nullable:"false" doc:"The first three of those paths."`
}

// Rewrites applies the path rules with the very expression that every read of pages uses.
func (s *Source) Rewrites(ctx context.Context, db clickhouse.DB) (Rewrites, error) {
	const sent, result, views = sqlast.Name("page"), sqlast.Name("_result"), sqlast.Name("_views")
	end := s.Extent().To
	paths := sqlast.Select{
		Columns: []sqlast.Expr{sent, sqlast.As(sqlast.Fold("count"), views)},
		From:    eventsTable, GroupBy: []sqlast.Expr{sent},
		Where: sqlast.And(s.within([]calendar.Window{{From: end.Add(-rewriteDays * 24 * time.Hour), To: end}}), isView),
	}
	rewritten := sqlast.Select{Columns: []sqlast.Expr{sent, views, sqlast.As(s.eventRow(Page), result)}, From: paths}
	changed := sqlast.Not(sqlast.Op(sent, sqlast.Equal, result))
	examples := sqlast.Fold("groupArraySorted", sent)
	examples.Parameters = []sqlast.Expr{sqlast.Int(rewriteExamples)}

	found := Rewrites{Pages: []Rewrite{}}
	ask := func(q sqlast.Select, each func(clickhouse.Row) error) error {
		statement := sqlast.Render(q)
		statement.Tag = "visit.rewrites"
		if _, err := db.Query(ctx, statement, each); err != nil {
			return fmt.Errorf("apply the path rules: %w", err)
		}
		return nil
	}
	err := ask(sqlast.Select{Columns: []sqlast.Expr{sqlast.Fold("count"), sqlast.Fold("count").Where(changed)}, From: rewritten},
		func(row clickhouse.Row) error { return row.Scan(&found.Paths, &found.Rewritten) })
	if err != nil || found.Rewritten == 0 {
		return found, err
	}
	err = ask(sqlast.Select{
		Columns: []sqlast.Expr{result, sqlast.Fold("count"), sqlast.Fold("sum", views), examples},
		From:    rewritten, Where: changed, GroupBy: []sqlast.Expr{result},
		OrderBy: []sqlast.Ordering{{By: sqlast.Fold("sum", views), Descending: true}, {By: result}},
		Limit:   sqlast.Int(listedRewrites),
	}, func(row clickhouse.Row) error {
		var page Rewrite
		err := row.Scan(&page.Page, &page.Paths, &page.Views, &page.Examples)
		found.Pages = append(found.Pages, page)
		return err
	})
	return found, err
}
