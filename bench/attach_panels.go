package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// attachPanel is a question over 30 days, as Griddle takes it and as people write it.
type attachPanel struct {
	name string
	// question is the members of a /query request.
	question string
	// plain are ways to write it, of which the fastest counts. Each gives rows of
	// a path of keys and the measures. Rows that Griddle's limits cut are ignored.
	plain    []string
	measures []string
	// tolerance is how far each measure may be from plain SQL's, as a share. Two sketches differ.
	tolerance []float64
}

const (
	inWindow = ` FROM requests WHERE ts >= {first:DateTime('UTC')} `
)

func breakdownSQL(quantile, distinct string) string {
	return `SELECT service || if(country = '', '', ' ' || country), [toFloat64(count()), ` + quantile + `(0.99)(duration_ms), toFloat64(` + distinct + `(user_id))]` +
		inWindow + `GROUP BY service, country WITH ROLLUP`
}

var attachPanels = []attachPanel{
	{
		name:     "chart",
		question: `"measures":[{"op":"count"},{"op":"sum","field":"bytes"}],"group_by":[{"interval":"day"}]`,
		plain: []string{
			`SELECT ifNull(toString(day), ''), [toFloat64(sum(n)), toFloat64(sum(b))]
FROM (SELECT toNullable(toDate(ts)) AS day, count() AS n, sum(bytes) AS b` + inWindow + `GROUP BY toDate(ts)) GROUP BY day WITH ROLLUP`,
			`SELECT ifNull(toString(day), ''), [toFloat64(sum(n)), toFloat64(sum(b))]
FROM (SELECT toNullable(_partition_value.1) AS day, count() AS n, sum(bytes) AS b` + inWindow + `GROUP BY _partition_value.1) GROUP BY day WITH ROLLUP`,
		},
		measures: []string{"count", "sum_bytes"}, tolerance: []float64{0, 0},
	},
	{
		name:     "top 10 with others by day",
		question: `"group_by":[{"interval":"day"},{"field":"endpoint","limit":10}]`,
		plain: []string{
			`SELECT if(toUInt16(day) = 0, '', toString(day)) || if(endpoint = '', '', ' ' || endpoint), [toFloat64(count())]` + inWindow +
				`GROUP BY toDate(ts) AS day, endpoint WITH ROLLUP`,
		},
		measures: []string{"count"}, tolerance: []float64{0},
	},
	{
		name: "p99 and users by two levels",
		question: `"measures":[{"op":"count"},{"op":"percentile","field":"duration_ms","percentile":99},{"op":"distinct","field":"user_id"}],
"group_by":[{"field":"service","limit":5},{"field":"country","limit":5}]`,
		plain:    []string{breakdownSQL("quantileBFloat16", "uniqCombined64(14)"), breakdownSQL("quantileTiming", "uniqHLL12")},
		measures: []string{"count", "p99_duration_ms", "distinct_user_id"}, tolerance: []float64{0, 0.02, 0.06},
	},
}

// attachNode is a level of a reply.
type attachNode struct {
	Key      string
	Measures map[string]float64
	Others   map[string]float64
	Groups   []attachNode
}

func runPlain(ctx context.Context, db clickhouse.DB, sql string) (map[string][]float64, error) {
	rows := map[string][]float64{}
	statement := clickhouse.Statement{SQL: sql, Tag: "bench", Params: clickhouse.Params{"first": clickhouse.Seconds(firstRequestDay())}}
	_, err := db.Query(ctx, statement, func(row clickhouse.Row) error {
		var path string
		var measures []float64
		err := row.Scan(&path, &measures)
		rows[path] = measures
		return err
	})
	return rows, err
}

// differs says where a reply's data parts from plain SQL's rows, or gives nil.
func (p attachPanel) differs(data json.RawMessage, plain map[string][]float64) error {
	var root attachNode
	if err := json.Unmarshal(data, &root); err != nil {
		return err
	}
	var check func(path string, node attachNode) error
	check = func(path string, node attachNode) error {
		for i, name := range p.measures {
			if want := plain[path]; want == nil || math.Abs(node.Measures[name]-want[i]) > p.tolerance[i]*want[i] {
				return fmt.Errorf("%s of %q is %v, and plain SQL's row is %v", name, path, node.Measures[name], want)
			}
		}
		listed := node.Others["count"]
		for _, group := range node.Groups {
			listed += group.Measures["count"]
			if err := check(strings.TrimSpace(path+" "+strings.TrimSuffix(group.Key, "T00:00:00Z")), group); err != nil {
				return err
			}
		}
		if node.Groups != nil && listed != node.Measures["count"] {
			return fmt.Errorf("the groups and others of %q come to %v of %v", path, listed, node.Measures["count"])
		}
		return nil
	}
	return check("", root)
}
