package usage

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/griddlehq/griddle/internal/calendar"
	"github.com/griddlehq/griddle/internal/clickhouse"
)

// cell sums up one hour of one metric. It changes whenever those records do.
type cell struct {
	// hour is in Unix seconds.
	hour                        int64
	count, hashSum, lastArrival uint64
}

func (c cell) window() calendar.Window {
	return calendar.Window{From: time.Unix(c.hour, 0), To: time.Unix(c.hour, 0).Add(time.Hour)}
}

// metricCells is the hours in which a metric has records, in order.
type metricCells struct {
	isGauge bool
	hours   []cell
}

// cells is one state of a project's records. It never changes, and is shared.
type cells struct {
	metrics     map[string]metricCells
	lastArrival uint64
}

func (m metricCells) place(hour int64) (at int, found bool) {
	return slices.BinarySearchFunc(m.hours, hour, func(c cell, hour int64) int { return cmp.Compare(c.hour, hour) })
}

func (m metricCells) touching(window calendar.Window) []cell {
	window = window.TouchedHours()
	from, _ := m.place(window.From.Unix())
	to, _ := m.place(window.To.Unix())
	return m.hours[from:max(from, to)]
}

func (c *cells) names() []string { return slices.Sorted(maps.Keys(c.metrics)) }

func (c *cells) size() (size int) {
	for _, metric := range c.metrics {
		size += len(metric.hours)
	}
	return size
}

func (c *cells) extent() calendar.Window {
	var spans []calendar.Window
	for _, metric := range c.metrics {
		spans = append(spans, calendar.Window{From: metric.hours[0].window().From, To: metric.hours[len(metric.hours)-1].window().To})
	}
	if spans = calendar.Coalesce(spans); len(spans) == 0 {
		return calendar.Window{}
	}
	return calendar.Window{From: spans[0].From, To: spans[len(spans)-1].To}
}

// fingerprint is a polynomial over the cells, whose hash sums are already well mixed.
func (c *cells) fingerprint(metrics []string, window calendar.Window) (sum uint64) {
	const prime = 0x9E3779B97F4A7C55
	for _, name := range metrics {
		digest := xxh3.HashString(name)
		for _, cell := range c.metrics[name].touching(window) {
			digest = (((digest*prime+uint64(cell.hour))*prime+cell.count)*prime+cell.hashSum)*prime + cell.lastArrival
		}
		sum += digest
	}
	return sum
}

// since lists the hours of the window in which the metrics have a record that arrived at pin or later.
func (c *cells) since(pin uint64, metrics []string, window calendar.Window) []calendar.Window {
	if c.lastArrival < pin {
		return nil
	}
	var hours []calendar.Window
	for _, name := range metrics {
		for _, cell := range c.metrics[name].touching(window) {
			if cell.lastArrival >= pin {
				hours = append(hours, cell.window())
			}
		}
	}
	return calendar.Coalesce(hours)
}

// with is the state after a commit of rows, which are in order of arrival.
func (c *cells) with(rows []row) *cells {
	after := &cells{metrics: maps.Clone(c.metrics), lastArrival: rows[len(rows)-1].arrival}
	changed := map[string]*metricCells{}
	for i := range rows {
		r := &rows[i]
		metric := changed[r.Metric]
		if metric == nil {
			metric = &metricCells{r.Type == Gauge, slices.Clone(c.metrics[r.Metric].hours)}
			changed[r.Metric] = metric
		}
		at, found := metric.place(r.hour().Unix())
		if !found {
			metric.hours = slices.Insert(metric.hours, at, cell{hour: r.hour().Unix()})
		}
		cell := &metric.hours[at]
		cell.count, cell.hashSum, cell.lastArrival = cell.count+1, cell.hashSum+uint64(r.contentHash), r.arrival
	}
	for name, metric := range changed {
		// The name shares the memory of a whole request.
		after.metrics[strings.Clone(name)] = *metric
	}
	return after
}

// The aggregates are those of the projection named cells, which serves this.
const cellsSQL = `
SELECT metric, is_gauge, hour, count(), sum(row_hash), max(arrival)
FROM usage
WHERE project_id = {project:UInt64}
GROUP BY metric, is_gauge, hour
ORDER BY metric, hour`

func readCells(ctx context.Context, db clickhouse.DB, projectID uint64) (*cells, error) {
	read := &cells{metrics: map[string]metricCells{}}
	statement := clickhouse.Statement{SQL: cellsSQL, Params: clickhouse.Params{"project": clickhouse.Uint(projectID)}, Tag: "usage.cells"}
	_, err := db.Query(ctx, statement, func(result clickhouse.Row) error {
		var (
			name    string
			isGauge bool
			hour    time.Time
			next    cell
		)
		err := result.Scan(&name, &isGauge, &hour, &next.count, &next.hashSum, &next.lastArrival)
		next.hour = hour.Unix()
		read.metrics[name] = metricCells{isGauge, append(read.metrics[name].hours, next)}
		read.lastArrival = max(read.lastArrival, next.lastArrival)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read usage cells: %w", err)
	}
	return read, nil
}
