package ladder

import (
	"context"
	"strings"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/model/source"
)

// A source's extent, row counts and fingerprints are those of all its tenants.
// This file keeps what follows from them out of one tenant's answers.

// ForTenant settles the choices that would otherwise be made from every tenant's rows.
func (r *Request) ForTenant() {
	if r.Uniques == "" || r.Uniques == "auto" {
		r.Uniques = "exact"
	}
	// A stale answer would show that someone has written since.
	r.MaxStaleness = min(r.MaxStaleness, 0)
}

// ForTenant removes how the answer was come by.
func (m *Meta) ForTenant() {
	question, _, _ := strings.Cut(m.Tag, "/")
	m.Tier, m.Tag, m.Skipped = "auto", question, []source.Declined{}
	m.RowsRead, m.BytesRead, m.Statements = 0, 0, 0
}

// PinnedWindow is Request.Window for a caller who may read only the rows that
// pass pin, or all if it is nil. The range "all" then spans those rows alone.
func (l *Ladder) PinnedWindow(
	ctx context.Context, request Request, src source.Source, grain query.Grain, pin query.Filter, options Options,
) (calendar.Window, error) {
	window, err := request.Window(src, options.Zone)
	if err != nil || pin == nil || request.Range != "all" {
		return window, err
	}
	result, _, err := l.Answer(ctx, src, &query.Query{Window: window, Filter: pin, Node: query.Node{Metrics: []query.Metric{
		{Name: "first", Grain: grain, Measure: query.Min{Field: query.Time}},
		{Name: "last", Grain: grain, Measure: query.Max{Field: query.Time}},
	}}}, options)
	var extent calendar.Window
	if first, last := result.Metrics["first"], result.Metrics["last"]; !first.IsNull() {
		extent = calendar.Window{From: time.UnixMilli(first.Int()), To: time.UnixMilli(last.Int() + 1)}
	}
	return wholeDays(extent, src.AsOf(), options.Zone), err
}
