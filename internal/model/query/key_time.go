package query

import (
	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
)

// ByTime groups rows by the label of the grid's bucket that holds an instant.
type ByTime struct {
	// Field holds Unix milliseconds. It is Time for most questions.
	Field Field
	Grid  calendar.Grid
}

// Shape implements Key.
func (k ByTime) Shape() Field { return k.Field }

// Expr implements Key.
func (k ByTime) Expr(row Row, window calendar.Window) sqlast.Expr {
	if window.Empty() {
		// The key is being identified, not run, and the zone is part of what it is.
		function := "inZone"
		if k.Grid.Interval.Ticks {
			function = "ticksInZone"
		}
		return sqlast.Call(function, k.label(row(k.Field), sqlast.Int(0)), sqlast.Bind(clickhouse.String(k.Grid.Zone.String())))
	}
	if k.Field != Time {
		window = calendar.Always
	}
	periods := calendar.Periods(k.Grid.Zone, window)
	if months := k.fewMonths(window); len(months) > 0 && len(periods) == 1 {
		return sqlast.Call("roundDown", plus(row(k.Field), sqlast.Int(periods[0].Offset)), sqlast.Bind(clickhouse.Ints(months)))
	}
	if !k.Field.Multi {
		return k.labelIn(periods, row(k.Field))
	}
	const instant = sqlast.Name("_instant")
	label := sqlast.Lambda{Argument: instant, Body: k.labelIn(periods, instant)}
	return sqlast.Call("arrayDistinct", sqlast.Call("arrayMap", label, row(k.Field)))
}

// fewMonths lists the labels of a short chart by months. Looking one up is
// quicker than the calendar's arithmetic, both to plan and to run.
func (k ByTime) fewMonths(window calendar.Window) (labels []int64) {
	const few = 24
	if k.Grid.Interval.Months == 0 {
		return nil
	}
	buckets, err := k.Grid.Buckets(window, few)
	if err != nil {
		return nil
	}
	for _, bucket := range buckets {
		labels = append(labels, bucket.Label)
	}
	return labels
}

// labelIn is calendar.Grid.Label in SQL, for an instant in one of the periods.
func (k ByTime) labelIn(periods []calendar.Period, instant sqlast.Expr) sqlast.Expr {
	label := k.label(instant, offsetAt(instant, periods))
	starts, labels := k.Grid.Carried(periods)
	if len(starts) == 0 {
		return label
	}
	bounds := sqlast.Bind(clickhouse.Ints(starts))
	start := sqlast.Call("roundDown", instant, bounds)
	carried := sqlast.And(sqlast.Op(label, sqlast.Less, start), sqlast.Op(start, sqlast.LessOrEqual, instant))
	return sqlast.Call("if", carried, sqlast.Call("transform", start, bounds, sqlast.Bind(clickhouse.Ints(labels)), label), label)
}

// label is the label that one offset gives.
func (k ByTime) label(instant, offset sqlast.Expr) sqlast.Expr {
	interval := k.Grid.Interval
	wall := plus(plus(instant, offset), sqlast.Int(-interval.Shift))
	if interval.Months > 0 {
		const day = sqlast.Int(86_400_000)
		date := sqlast.Call("addDays", sqlast.Call("toDate32", sqlast.Int(0)), sqlast.Call("intDiv", floor(wall, day), day))
		firstOfMonth := sqlast.Op(date, sqlast.Minus, sqlast.Op(sqlast.Call("toDayOfMonth", date), sqlast.Minus, sqlast.Int(1)))
		if interval.Months > 1 {
			monthsIn := sqlast.Call("modulo", sqlast.Op(sqlast.Call("toMonth", date), sqlast.Minus, sqlast.Int(1)), sqlast.Int(interval.Months))
			firstOfMonth = sqlast.Call("subtractMonths", firstOfMonth, monthsIn)
		}
		return plus(sqlast.Op(sqlast.Call("toInt64", sqlast.Call("toInt32", firstOfMonth)), sqlast.Times, day), sqlast.Int(interval.Shift))
	}
	start := plus(floor(wall, sqlast.Int(interval.Millis)), sqlast.Int(interval.Shift))
	if interval.Repeats() && !isZero(offset) {
		return sqlast.Op(start, sqlast.Minus, offset)
	}
	return start
}

// offsetAt is the zone's offset at an instant that lies in one of the periods.
func offsetAt(instant sqlast.Expr, periods []calendar.Period) sqlast.Expr {
	if len(periods) == 1 {
		return sqlast.Int(periods[0].Offset)
	}
	starts, offsets := make([]int64, len(periods)), make([]int64, len(periods))
	for i, period := range periods {
		starts[i], offsets[i] = period.Start, period.Offset
	}
	bounds := sqlast.Bind(clickhouse.Ints(starts))
	return sqlast.Call("transform", sqlast.Call("roundDown", instant, bounds), bounds,
		sqlast.Bind(clickhouse.Ints(offsets)), sqlast.Call("toInt64", sqlast.Int(0)))
}

// floor rounds down to a multiple. intDiv rounds towards zero, so the value is
// first lifted above it, by a multiple that reaches back past calendar.Always.
func floor(value sqlast.Expr, multiple sqlast.Int) sqlast.Expr {
	lift := (1<<42/multiple + 1) * multiple
	multiples := sqlast.Call("intDiv", sqlast.Op(value, sqlast.Plus, lift), sqlast.Call("toInt64", multiple))
	return sqlast.Op(sqlast.Op(multiples, sqlast.Times, multiple), sqlast.Minus, lift)
}

func plus(value, addend sqlast.Expr) sqlast.Expr {
	if isZero(addend) {
		return value
	}
	return sqlast.Op(value, sqlast.Plus, addend)
}

func isZero(value sqlast.Expr) bool {
	constant, ok := value.(sqlast.Int)
	return ok && constant == 0
}
