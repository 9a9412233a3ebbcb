package usage

import (
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/query"
)

// sample is a tuple of these columns, which is what the projections months and days keep.
const sample = sqlast.Name("_sample")

var sampleColumns = []sqlast.Expr{table.Time, arrivalColumn, valueColumn, endedColumn, dimensionsColumn}

func ofSample(column sqlast.Name) sqlast.Expr {
	return sqlast.Element(sample, slices.Index(sampleColumns, sqlast.Expr(column))+1)
}

var (
	seriesKey = []sqlast.Expr{metricColumn, tenantColumn, seriesColumn}
	// sampleOrder makes the later arrival win a tie in time.
	sampleOrder = sqlast.Call("tuple", table.Time, arrivalColumn)
)

// samples gives every sample in the query's window, and earlier ones among which
// is each series' latest. History comes from projections, a row a series for each
// month and then for each day, so that less than a day of it is read raw.
// projected is the part that they serve.
func (s *Source) samples(q *query.Query, pinned bool) (rows sqlast.UnionAll, projected calendar.Window) {
	history := calendar.Window{From: time.Unix(0, 0), To: q.Window.From}
	if moving := s.moving(s.newest.Load(), q, history); len(moving) > 0 {
		history = history.Intersect(calendar.Window{From: history.From, To: moving[0].From})
	}
	if pinned || history.Empty() || !s.received.After.IsZero() {
		history.To = history.From
	}
	// No record lies past the extent, and a Date cannot reach every window.
	day := slices.MinFunc([]time.Time{history.To, s.Extent().To}, time.Time.Compare).UTC().Truncate(24 * time.Hour)
	if day.Before(history.From) {
		day = history.From.UTC()
	}
	month := day.AddDate(0, 0, 1-day.Day())

	whole, wanted := sqlast.Call("tuple", sampleColumns...), sqlast.And(s.owned(), ofSeries(q.Filter))
	latest := func(where ...sqlast.Expr) sqlast.Select {
		newest := sqlast.Fold("argMax", whole, sampleOrder).Where(isGaugeColumn)
		return sqlast.Select{
			Columns: append(slices.Clone(seriesKey), sqlast.As(newest, sample)),
			From:    table.Name, Where: sqlast.And(wanted, sqlast.And(where...)), GroupBy: seriesKey,
		}
	}
	monthOf, dayOf := sqlast.Call("toStartOfMonth", table.Hour), sqlast.Call("toDate", table.Hour)
	return sqlast.UnionAll{
		latest(sqlast.Op(monthOf, sqlast.Less, date(month))),
		latest(sqlast.Op(dayOf, sqlast.GreaterOrEqual, date(month)), sqlast.Op(dayOf, sqlast.Less, date(day))),
		latest(table.Within(calendar.Window{From: day, To: q.Window.From}), s.arrived()),
		sqlast.Select{
			Columns: append(slices.Clone(seriesKey), sqlast.As(whole, sample)),
			From:    table.Name, Where: sqlast.And(wanted, table.Within(q.Window), s.arrived()),
		},
	}, calendar.Window{From: history.From, To: day}
}

func date(day time.Time) sqlast.Expr {
	return sqlast.Bind(clickhouse.Param{Type: "Date", Text: day.Format(time.DateOnly)})
}

// ofSeries is the part of a filter that keeps or drops whole series. The rest
// must wait until the samples are picked, or an older one would take a dropped one's place.
func ofSeries(filter query.Filter) sqlast.Expr {
	namesSample := func(field query.Field) bool { return field != Metric && field != Tenant && field != Resource }
	early := slices.DeleteFunc(query.Conjuncts(filter), func(part query.Filter) bool {
		return slices.ContainsFunc(query.FieldsOf(part), namesSample)
	})
	return early.Condition(seriesRow)
}

func seriesRow(field query.Field) sqlast.Expr {
	if field == Resource {
		return seriesColumn
	}
	return recordRow(field)
}
