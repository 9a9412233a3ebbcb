// Package projection serves the rollup tier from the projections that an attached table has, and proposes new ones.
package projection

import (
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
	"github.com/griddlehq/griddle/internal/engine/rollup"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/store/attach/schema"
)

// Projection is one of the table's own that groups by the hour, or by a part of one.
type Projection struct {
	table *schema.Table
	Name  string
	// start is when a row's hour, or shorter span, begins.
	start sqlast.Expr
	// hourly is set if the span is a whole local hour, which in some zones cuts across a UTC one.
	hourly bool
	// keys are the bare columns that it groups by.
	keys   []string
	stores []stored
}

// stored is an aggregate of a column, or count() with none.
type stored struct{ function, column string }

func (s stored) fold() sqlast.Aggregate {
	if s.column == "" {
		return sqlast.Fold(s.function)
	}
	return sqlast.Fold(s.function, sqlast.Name(s.column))
}

// spans are the ways to spell a whole hour (true) or a part of one: a function, and then any interval.
var spans = map[string]bool{
	"toStartOfHour": true, "toStartOfInterval toIntervalHour(1)": true,
	"toStartOfMinute": false, "toStartOfFiveMinutes": false, "toStartOfTenMinutes": true, "toStartOfFifteenMinutes": false,
	"toStartOfInterval toIntervalMinute(1)": false, "toStartOfInterval toIntervalMinute(5)": false, "toStartOfInterval toIntervalMinute(15)": false,
}

// Find reads a table's projections from its CREATE TABLE, which needs
// no grant. Those with the fewest keys come first, as they are likely the smallest.
func Find(t *schema.Table) (found []*Projection) {
	if t.Opaque != "" || t.Merging || t.IsDistributed() {
		// A projection counts every version of a row, and one shard's is not every shard's.
		return nil
	}
	for _, definition := range t.Definitions {
		head, body, _ := sqlparse.Enclosed(definition)
		name, isProjection := strings.CutPrefix(head, "PROJECTION ")
		body, selects := strings.CutPrefix(body, "SELECT ")
		clauses := sqlparse.Split(body, " GROUP BY ")
		if !isProjection || !selects || len(clauses) != 2 || sqlparse.Contains(body, " WHERE ") {
			continue
		}
		p := &Projection{table: t, Name: sqlparse.Unquote(strings.TrimSpace(name))}
		aliases := p.readSelected(sqlparse.Items(clauses[0]))
		for _, key := range sqlparse.Items(clauses[1]) {
			if aliased, isAlias := aliases[key]; isAlias {
				key = aliased
			}
			p.readKey(key)
		}
		lacksFiltered := slices.ContainsFunc(t.RowFilter.Columns, func(column string) bool { return !slices.Contains(p.keys, column) })
		if p.start != nil && !lacksFiltered {
			found = append(found, p)
		}
	}
	slices.SortStableFunc(found, func(a, b *Projection) int { return len(a.keys) - len(b.keys) })
	return found
}

func (p *Projection) readSelected(selected []string) (aliases map[string]string) {
	aliases = map[string]string{}
	for _, item := range selected {
		pieces := sqlparse.Split(item, " AS ")
		if len(pieces) == 2 {
			aliases[pieces[1]] = pieces[0]
		}
		switch function, arguments := sqlparse.SplitCall(pieces[0]); {
		case !slices.Contains([]string{"count", "sum", "min", "max"}, strings.ToLower(function)) || function == pieces[0]:
		case len(arguments) == 0 || arguments[0] == "*":
			p.stores = append(p.stores, stored{"count", ""})
		default:
			p.stores = append(p.stores, stored{strings.ToLower(function), sqlparse.Unquote(arguments[0])})
		}
	}
	return aliases
}

func (p *Projection) readKey(key string) {
	if p.table.IsColumn(sqlparse.Unquote(key)) && sqlparse.IsColumn(key, sqlparse.Unquote(key)) {
		p.keys = append(p.keys, sqlparse.Unquote(key))
		return
	}
	c := p.table.Time
	span, arguments := sqlparse.SplitCall(key)
	if span == "toStartOfInterval" {
		span += " " + arguments[1]
	}
	hourly, known := spans[span]
	if build, _ := c.Monotonic(key); known && build != nil && sqlparse.IsColumn(arguments[0], string(c.Name)) && c.HasHours() {
		p.start, p.hourly = build(c.Name), hourly
		// A zone that the key names could be any.
		if last := arguments[len(arguments)-1]; strings.HasPrefix(last, "'") && last != "'UTC'" && hourly {
			p.start = nil
		} else if last == "'UTC'" {
			p.hourly = false
		}
	}
}

// HasKey implements rollup.Projection.
func (p *Projection) HasKey(of query.Field) bool {
	return !of.Multi && slices.Contains(p.keys, of.Name)
}

// FilterFields implements rollup.Projection. A metric's own filter is applied to the stored rows too.
func (*Projection) FilterFields(q *query.Query) []query.Field {
	filters := query.All{q.Filter}
	for _, metric := range rollup.MetricsOf(q.Node) {
		filters = append(filters, metric.Filter)
	}
	return query.FieldsOf(filters)
}

// Holds implements rollup.Projection.
func (p *Projection) Holds(metric query.Metric) bool {
	_, held := p.refolds(metric.Measure)
	return held
}

// refold is how one state of a measure follows from a stored aggregate.
type refold struct {
	// state is the measure's own.
	state query.State
	// of is the measure's column.
	of   string
	from stored
	fold func(value sqlast.Expr) sqlast.Aggregate
	// risky marks a stored aggregate that may have wrapped, or taken a NaN in.
	risky bool
}

// refolds has one for each of the measure's states, if the projection holds them all.
func (p *Projection) refolds(measure query.Measure) ([]refold, bool) {
	if mean, ok := measure.(query.Mean); ok {
		sums, hasSums := p.refolds(query.Sum(mean))
		counts, hasCounts := p.refolds(query.Count(mean))
		return append(sums, counts...), hasSums && hasCounts
	}
	var of query.Field
	var function string
	switch measure := measure.(type) {
	case query.Count:
		of, function = measure.Field, "count"
	case query.Sum:
		of, function = measure.Field, "sum"
	case query.Min:
		of, function = measure.Field, "min"
	case query.Max:
		of, function = measure.Field, "max"
	default:
		return nil, false
	}

	state := measure.States(p.table.Row)[0]
	r := refold{state: state, of: of.Name, from: stored{function, of.Name}}
	field := p.table.Fields[of.Name]
	typeName, _, nullable := schema.Bare(field.Column.Type)
	isFloat := strings.Contains(typeName, "Float")
	if of.Multi || of != (query.Field{}) && !p.table.IsColumn(of.Name) {
		return nil, false
	}
	switch function {
	case "count":
		if !nullable {
			r.from.column = ""
		}
		r.risky, r.fold = isFloat, func(value sqlast.Expr) sqlast.Aggregate { return sqlast.Fold("sum", value) }
	case "sum":
		if !isFloat && !strings.Contains(typeName, "Int") && typeName != "Bool" && of.Scale == 0 {
			return nil, false
		}
		r.risky, r.fold = isFloat || strings.HasSuffix(typeName, "Int64"), func(value sqlast.Expr) sqlast.Aggregate {
			if of.Scale > 0 {
				value = field.ToUnits(value)
			}
			return sqlast.Fold("sum", sqlast.Cast(sqlast.Call("ifNull", value, sqlast.Int(0)), state.Type))
		}
	default:
		if of.Kind == query.String && typeName != "String" {
			// An Enum or an address has another order as text.
			return nil, false
		}
		r.risky, r.fold = isFloat, func(value sqlast.Expr) sqlast.Aggregate {
			return sqlast.Fold(function, sqlast.Cast(field.Convert(value), state.Type))
		}
	}
	return []refold{r}, slices.Contains(p.stores, r.from)
}
