package web

import (
	"context"
	"fmt"
	"slices"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/store/visit"
)

// VitalsRequest asks how fast pages are for their visitors.
type VitalsRequest struct {
	ListRequest
	Percentile int `json:"percentile,omitempty" doc:"75 (the default), 90 or 99: the one that gives each band."`
}

// Vital is one measurement over many page loads: in milliseconds, or for CLS a score.
type Vital struct {
	Samples int64  `json:"samples"`
	P75     Mean   `json:"p75" nullable:"true"`
	P90     Mean   `json:"p90" nullable:"true"`
	P99     Mean   `json:"p99" nullable:"true"`
	Band    string `json:"band" enum:"good,needs_improvement,poor," doc:"Empty without samples."`
	// The samples in each band.
	Good             int64 `json:"good"`
	NeedsImprovement int64 `json:"needs_improvement"`
	Poor             int64 `json:"poor"`
}

// VitalSet is the four vitals of a page, or of all.
type VitalSet struct {
	Samples int64 `json:"samples" doc:"Reports, each of one or more vitals."`
	LCP     Vital `json:"lcp"`
	FCP     Vital `json:"fcp"`
	INP     Vital `json:"inp"`
	CLS     Vital `json:"cls"`
}

// VitalsRow is one page's.
type VitalsRow struct {
	Value string `json:"value"`
	VitalSet
}

// SampleCount is the total or the others of the vitals tile.
type SampleCount struct {
	Samples int64 `json:"samples"`
}

// Vitals is the vitals tile's answer.
type Vitals struct {
	Ranked[VitalsRow, SampleCount]
	Overall         VitalSet  `json:"overall" doc:"Over all pages."`
	PreviousOverall *VitalSet `json:"previous_overall,omitempty"`
}

// vital is a measurement with Google's thresholds, in the unit that it is stored in.
type vital struct {
	name       string
	field      query.Field
	good, poor int64
	perUnit    float64
}

var (
	vitals = []vital{
		{"lcp", visit.LCP, 2500, 4000, 1},
		{"fcp", visit.FCP, 1800, 3000, 1},
		{"inp", visit.INP, 200, 500, 1},
		{"cls", visit.CLS, 100, 250, 1000},
	}
	percentiles = []int{75, 90, 99}
	levels      = []float64{0.75, 0.9, 0.99}
)

// Vitals ranks pages by their number of reports, and gives the vitals of each and of all.
func (s *Site) Vitals(ctx context.Context, request VitalsRequest) (Vitals, error) {
	t, err := s.open("vitals", request.Request)
	if err != nil {
		return Vitals{}, err
	}
	if request.Percentile == 0 {
		request.Percentile = percentiles[0]
	} else if !slices.Contains(percentiles, request.Percentile) {
		return Vitals{}, query.Invalidf("percentile", "%d is not one of 75, 90 and 99", request.Percentile)
	}
	t.filter = append(t.filter, query.Is(visit.EventName, "$web_vitals"))
	l := list{by: visit.Page, order: []string{"samples"}, present: "samples", totals: []string{"samples"}}
	l.metrics = []query.Metric{{Name: "samples", Grain: visit.Events, Measure: query.Count{}}}
	for _, vital := range vitals {
		l.metrics = append(l.metrics, vital.metrics()...)
	}
	set := func(result query.Result) VitalSet {
		of := func(i int) Vital { return vitals[i].of(result, request.Percentile) }
		return VitalSet{result.Metrics["samples"].Int(), of(0), of(1), of(2), of(3)}
	}

	pages, err := rank(ctx, t, l, request.Ranking,
		func(page string, result query.Result) VitalsRow { return VitalsRow{page, set(result)} },
		func(sum func(string) int64) SampleCount { return SampleCount{sum("samples")} })
	if err != nil {
		return Vitals{}, err
	}
	// A read of its own keeps the pages' read to its candidates' states.
	overall, err := answer(t, func(window calendar.Window) (VitalSet, error) {
		result, err := t.read(ctx, window, query.Node{Metrics: l.metrics})
		return set(result), err
	})
	pages.Meta = overall.Meta
	return Vitals{pages, overall.Data, overall.Previous}, err
}

func (v vital) percentileName(percentile int) string {
	return fmt.Sprintf("%s.p%d", v.name, percentile)
}

func (v vital) metrics() []query.Metric {
	count := func(name string, filter query.Filter) query.Metric {
		return query.Metric{Name: v.name + name, Grain: visit.Events, Measure: query.Count{}, Filter: filter}
	}
	metrics := []query.Metric{
		count(".samples", query.Exists{Field: v.field}),
		count(".good", query.Compare{Field: v.field, Operator: sqlast.LessOrEqual, Value: query.IntValue(v.good)}),
		count(".poor", query.Compare{Field: v.field, Operator: sqlast.Greater, Value: query.IntValue(v.poor)}),
	}
	for i, percentile := range percentiles {
		measure := query.NearestRank{Field: v.field, Level: levels[i], Levels: levels}
		metrics = append(metrics, query.Metric{Name: v.percentileName(percentile), Grain: visit.Events, Measure: measure})
	}
	return metrics
}

func (v vital) of(result query.Result, bandPercentile int) Vital {
	at := func(percentile int) Mean { return scaled(result.Metrics[v.percentileName(percentile)], v.perUnit) }
	vital := Vital{
		Samples: result.Metrics[v.name+".samples"].Int(),
		P75:     at(75), P90: at(90), P99: at(99),
		Good: result.Metrics[v.name+".good"].Int(),
		Poor: result.Metrics[v.name+".poor"].Int(),
	}
	vital.NeedsImprovement = vital.Samples - vital.Good - vital.Poor
	switch value := result.Metrics[v.percentileName(bandPercentile)]; {
	case value.IsNull():
	case value.Int() <= v.good:
		vital.Band = "good"
	case value.Int() > v.poor:
		vital.Band = "poor"
	default:
		vital.Band = "needs_improvement"
	}
	return vital
}
