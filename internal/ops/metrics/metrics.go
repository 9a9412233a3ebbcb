// Package metrics counts what a server does, for Prometheus. Every label's values
// are Griddle's own words, so none names a project and their number is bounded.
package metrics

import (
	"cmp"
	"fmt"
	"io"
	"time"

	prometheus "github.com/VictoriaMetrics/metrics"

	"github.com/griddlehq/griddle/internal/engine/requestlog"
	"github.com/griddlehq/griddle/internal/store/ingest"
)

var secondsBounds = []float64{0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60}

// Set is one server's metrics. It is safe for concurrent use.
type Set struct{ set *prometheus.Set }

// New makes a Set.
func New(version string) *Set {
	prometheus.ExposeMetadata(true)
	s := &Set{prometheus.NewSet()}
	s.Gauge(fmt.Sprintf("griddle_build_info{version=%q}", version), func() float64 { return 1 })
	// An alert on a rise needs the zero before it.
	s.count(0, "griddle_shadow_reads_total{outcome=%q}", requestlog.Differed)
	return s
}

// Write gives the metrics, and those of the process, in Prometheus's text format.
func (s *Set) Write(w io.Writer) {
	s.set.WritePrometheus(w)
	prometheus.WriteProcessMetrics(w)
}

// Gauge adds a value that is asked for at each scrape.
func (s *Set) Gauge(name string, value func() float64) { s.set.NewGauge(name, value) }

// Writer adds the backlog of one kind of write.
func (s *Set) Writer(kind string, backlog func() ingest.Backlog) {
	label := fmt.Sprintf("{kind=%q}", kind)
	s.Gauge("griddle_ingest_queued_items"+label, func() float64 { return float64(backlog().Items) })
	s.Gauge("griddle_ingest_queued_bytes"+label, func() float64 { return float64(backlog().Bytes) })
	s.Gauge("griddle_ingest_lag_seconds"+label, func() float64 { return backlog().Lag.Seconds() })
}

// Request counts one that was answered, by its route's pattern.
func (s *Set) Request(route string, status int, elapsed time.Duration) {
	route = cmp.Or(route, "none")
	s.count(1, `griddle_http_requests_total{route=%q,status="%d"}`, route, status)
	s.time(elapsed, "griddle_http_request_duration_seconds{route=%q}", route)
}

// Refused counts a request that was over a limit.
func (s *Set) Refused(limit string) { s.count(1, "griddle_refusals_total{limit=%q}", limit) }

// Logged counts a read, a build or a shadow read.
func (s *Set) Logged(entry requestlog.Entry) {
	s.count(entry.Stats.RowsRead, "griddle_rows_read_total{kind=%q}", entry.Kind)
	switch entry.Kind {
	case requestlog.Read:
		tier := cmp.Or(entry.Tier, "none")
		s.count(1, "griddle_reads_total{tier=%q,outcome=%q}", tier, entry.Outcome)
		s.time(entry.Elapsed, "griddle_read_duration_seconds{tier=%q}", tier)
		for _, declined := range entry.Declined {
			s.count(1, "griddle_declines_total{tier=%q,reason=%q}", declined.Tier, declined.Reason)
		}
	case requestlog.Build:
		s.count(1, "griddle_builds_total{trigger=%q,outcome=%q}", entry.Trigger, entry.Outcome)
	case requestlog.Shadow:
		s.count(1, "griddle_shadow_reads_total{outcome=%q}", entry.Outcome)
	}
}

func (s *Set) count(amount uint64, format string, labels ...any) {
	s.set.GetOrCreateCounter(fmt.Sprintf(format, labels...)).AddInt64(int64(amount))
}

func (s *Set) time(elapsed time.Duration, format string, labels ...any) {
	s.set.GetOrCreatePrometheusHistogramExt(fmt.Sprintf(format, labels...), secondsBounds).Update(elapsed.Seconds())
}
