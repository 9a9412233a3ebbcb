package aggs

import (
	"github.com/griddlehq/griddle/internal/api/elastic/datemath"
	"github.com/griddlehq/griddle/internal/api/elastic/eserr"
	"github.com/griddlehq/griddle/internal/api/elastic/result"
	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/model/query"
)

// rate is a sum or a count for each unit of time in a date_histogram's bucket.
func rate(p *parser, d *definition) aggregation {
	var v values
	var measure query.Measure = query.Count{}
	mode := d.Choice("mode", "sum", "value_count")
	if d.Has("field") || d.Has("script") {
		v = p.takeValues(d.Options, numbers)
		if measure = v.sum(); mode == "value_count" {
			measure = query.Count{Field: v.Field}
		}
	}
	parent, name := p.interval, d.Text("unit", "")
	unit, known := datemath.CalendarUnit(name)
	switch {
	case parent == calendar.Interval{}:
		d.Check(eserr.IllegalArgument("[rate] must stand inside a date_histogram"))
	case name == "":
		unit.Interval = parent
	case !known:
		d.Malformed("cannot read [%s] as [unit]", name)
	case unit.Interval.Months > 0 && parent.Months == 0:
		d.Check(eserr.IllegalArgument("a [rate] by the %s needs an interval of a month or longer", unit.Name))
	}
	return v.metric(measures{value: measure}, nil, func(rows rows) *result.Aggregation {
		units := float64(parent.Millis) / float64(unit.Interval.Millis)
		if unit.Interval.Months > 0 {
			units = float64(parent.Months) / float64(unit.Interval.Months)
		} else if parent.Months > 0 {
			units = float64(rows.millis) / float64(unit.Interval.Millis)
		}
		return result.Value("rate", rows.metric(value).Float()/units, v.format)
	})
}
