package schema

import (
	"context"
	"regexp"
	"slices"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/fields"
)

const (
	sampledRows     = 10_000
	maxSampledPaths = 1000
)

var numberType = regexp.MustCompile(`^(U?Int|Float)\d+$`)

// SamplePaths finds the paths that the JSON columns hold without declaring them, and which of them are numbers.
func (t *Table) SamplePaths(ctx context.Context, db clickhouse.DB) (map[string]fields.Type, error) {
	paths := map[string]fields.Type{}
	for _, container := range t.Containers {
		if typeName, _, _ := Bare(container.Type); typeName != "JSON" {
			continue
		}
		documents, found := sqlast.Name(container.Name), sqlast.Name("_found")
		sample := sqlast.Select{Columns: []sqlast.Expr{documents}, From: t.Name(), Where: sqlast.And(t.RowFilter.Early, t.RowFilter.late), Limit: sqlast.Int(sampledRows)}
		typed := sqlast.Select{Columns: []sqlast.Expr{sqlast.As(sqlast.Call("arrayJoin", sqlast.Fold("distinctJSONPathsAndTypes", documents)), found)}, From: sample}
		statement := sqlast.Render(sqlast.Select{
			Columns: []sqlast.Expr{sqlast.Element(found, 1), sqlast.Element(found, 2)}, From: typed, Limit: sqlast.Int(maxSampledPaths),
		})
		statement.Tag = describeTag
		_, err := db.Query(ctx, statement, func(row clickhouse.Row) error {
			var path string
			var types []string
			err := row.Scan(&path, &types)
			paths[container.Name+"."+path] = fields.Float
			if slices.ContainsFunc(types, func(name string) bool { return !numberType.MatchString(name) }) {
				paths[container.Name+"."+path] = fields.String
			}
			return err
		})
		if err != nil {
			return nil, t.Explain(err)
		}
	}
	return paths, nil
}
