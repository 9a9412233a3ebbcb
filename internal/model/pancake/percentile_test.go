package pancake_test

import (
	"math"
	"testing"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/pancake"
	"github.com/griddlehq/griddle/internal/model/query"
)

func TestSketchedPercentilesDoNotDependOnTheCut(t *testing.T) {
	db := chtest.New(t)
	number := sqlast.Name("number")
	value := query.Field{Name: "value", Kind: query.Float}
	row := func(field query.Field) sqlast.Expr {
		if field == value {
			return sqlast.Op(sqlast.Op(number, sqlast.Times, sqlast.Float(1.37)), sqlast.Plus, sqlast.Int(100))
		}
		return sqlast.Call("modulo", number, sqlast.Int(7))
	}
	levels := []float64{0, 0.25, 0.29, 0.5, 0.57, 0.99, 1}
	// percentiles reads count values in some parts, with or without a level below.
	percentiles := func(count, parts int, sketch, grouped bool) (found []float64) {
		q := &query.Query{Window: calendar.Always}
		for i, level := range levels {
			q.Metrics = append(q.Metrics, query.Metric{Name: string(rune('a' + i)), Measure: query.Percentile{Field: value, Level: level, Levels: levels, Sketch: sketch}})
		}
		if grouped {
			q.Groupings = []query.Grouping{{Keys: []query.Key{query.ByField{Field: query.Field{Name: "key", Kind: query.Int}}}}}
		}
		var input pancake.Input
		for part := range parts {
			numbers := sqlast.Call("arrayJoin", sqlast.Call("range", sqlast.Int(part), sqlast.Int(count), sqlast.Int(parts)))
			input.Scans = append(input.Scans, pancake.Scan{From: sqlast.Select{Columns: []sqlast.Expr{sqlast.As(numbers, number)}}, Row: row})
		}
		stack := pancake.Compile(q, func(field query.Field) string { return field.Name })
		if _, err := db.Query(t.Context(), sqlast.Render(stack.Statement(input)), func(answer clickhouse.Row) error {
			result, err := stack.Fold(answer)
			for _, metric := range q.Metrics {
				found = append(found, result.Metrics[metric.Name].Float())
			}
			return err
		}); err != nil {
			t.Fatal(err)
		}
		return found
	}

	for _, count := range []int{1, 4, 100, 50_000} {
		exact, whole, cut := percentiles(count, 3, false, true), percentiles(count, 1, true, false), percentiles(count, 5, true, true)
		for i, level := range levels {
			want := float64(min(int(math.Round(level*100))*count/100, count-1))*1.37 + 100
			if math.Abs(exact[i]-want) > 1e-9 || math.Abs(whole[i]-want) > 0.004*want || cut[i] != whole[i] {
				t.Errorf("level %v of %d values: exact %v, sketched %v whole and %v cut; want %v", level, count, exact[i], whole[i], cut[i], want)
			}
		}
	}
}
