// Package laddertest runs a Griddle whose clock and background work a test moves by hand.
package laddertest

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/schema/schematest"
	"github.com/griddlehq/griddle/internal/engine/ladder"
	"github.com/griddlehq/griddle/internal/engine/requestlog"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/program/app"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

// The seeded days are Day(0) to Day(Days-1), each with ViewsPerDay views in three hours.
const (
	Days        = 4
	ViewsPerDay = 6
	Views       = Days * ViewsPerDay
)

// Rig is a server with one seeded project.
type Rig struct {
	*apptest.Server
	Project *apptest.Project
	Spy     *Spy

	t       *testing.T
	options []func(*app.Config)
	start   time.Time
	elapsed atomic.Int64
}

// New starts a Rig, and marks the test as parallel.
func New(t *testing.T, options ...func(*app.Config)) *Rig {
	t.Helper()
	t.Parallel()
	r := &Rig{t: t, start: time.Now().UTC().Truncate(time.Hour), Spy: NewSpy(schematest.New(t))}
	r.options = slices.Insert(options, 0, func(config *app.Config) {
		config.Manual, config.AdminKey = true, "the-admin-key-of-this-test"
		config.Buckets.Now = func() time.Time { return r.start.Add(time.Duration(r.elapsed.Add(int64(time.Millisecond)))) }
	})
	r.Server = apptest.On(t, r.Spy, r.options...)
	r.Project = r.NewProject("shop")
	r.Seed(r.Project)
	return r
}

// Seed gives a project the seeded days.
func (r *Rig) Seed(project *apptest.Project) {
	r.t.Helper()
	var times []time.Time
	for day := range Days {
		for view := range ViewsPerDay {
			times = append(times, r.Day(day).Add(10*time.Hour+time.Duration(view)*30*time.Minute))
		}
	}
	r.write(project, times)
}

// Write adds a view at each of the times.
func (r *Rig) Write(times ...time.Time) {
	r.t.Helper()
	r.write(r.Project, times)
}

func (r *Rig) write(project *apptest.Project, times []time.Time) {
	r.t.Helper()
	events := make([]string, len(times))
	for i, at := range times {
		events[i] = fmt.Sprintf(`{"event":"$pageview","distinct_id":"u%d","timestamp":%q,"properties":{"$current_url":"https://shop.example/%d"}}`,
			i%5, at.Format(time.RFC3339), i%3)
	}
	r.Call(project.Keys.Secret, http.MethodPost, project.Path+"/events", "["+strings.Join(events, ",")+"]").Want(http.StatusOK, `"rejected":[]`)
}

// Day is a midnight. Day(0) is ten days ago.
func (r *Rig) Day(n int) time.Time { return r.start.Truncate(24*time.Hour).AddDate(0, 0, n-10) }

// Advance moves the clock of the buckets, the request log and the warmers.
func (r *Rig) Advance(by time.Duration) { r.elapsed.Add(int64(by)) }

// Restart closes the server and starts another on its database.
func (r *Rig) Restart() {
	r.t.Helper()
	r.Must(r.Close())
	r.Server = apptest.On(r.t, r.Spy, r.options...)
}

// Drain runs the waiting builds and shadow reads.
func (r *Rig) Drain() {
	r.Ladder.Queue.Drain(r.t.Context())
	r.Ladder.Shadows.Drain(r.t.Context())
}

// Must fails the test on an error.
func (r *Rig) Must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// Query is a request's fields. Without a range, its window is the seeded days unless it says otherwise.
type Query map[string]any

// With is the query and one more field.
func (q Query) With(field string, value any) Query {
	more := Query{}
	maps.Copy(more, q)
	more[field] = value
	return more
}

// Post asks a web tile, such as "overview".
func (r *Rig) Post(tile string, q Query) apptest.Reply {
	r.t.Helper()
	return r.Call(r.Project.Keys.Secret, http.MethodPost, r.Project.Path+"/web/"+tile, r.Windowed(q))
}

// Windowed is the request that Post sends for q.
func (r *Rig) Windowed(q Query) Query {
	request := Query{}
	if q["range"] == nil {
		request = Query{"from": r.Day(0), "to": r.Day(Days)}
	}
	maps.Copy(request, q)
	return request
}

// Answer is a tile's reply.
type Answer struct {
	Data, Previous json.RawMessage
	Meta           ladder.Meta
}

// Views is the number in an overview.
func (a Answer) Views() int {
	var overview struct{ Views int }
	_ = json.Unmarshal(a.Data, &overview) // Another tile's data has none.
	return overview.Views
}

// Reason is why a tier declined, or "".
func (a Answer) Reason(tier source.Tier) source.Reason {
	for _, declined := range a.Meta.Skipped {
		if declined.Tier == tier {
			return declined.Reason
		}
	}
	return ""
}

// Read fails the test unless that tier serves the tile and, unless the answer
// is stale, with the same data as a full join.
func (r *Rig) Read(tile string, q Query, tier source.Tier) Answer {
	r.t.Helper()
	var got, want Answer
	r.Post(tile, q).Decode(&got)
	if got.Meta.Tier != tier {
		r.t.Fatalf("%s %v came from %s, want %s; skipped %v", tile, q, got.Meta.Tier, tier, got.Meta.Skipped)
	}
	if got.Meta.Stale {
		return got
	}
	r.Post(tile, q.With("tier", source.FullJoin).With("warm", false)).Decode(&want)
	if !slices.Equal(got.Data, want.Data) || !slices.Equal(got.Previous, want.Previous) {
		r.t.Fatalf("%s %v from %s is\n%s %s\nbut a full join gives\n%s %s", tile, q, tier, got.Data, got.Previous, want.Data, want.Previous)
	}
	return got
}

// Performance is the project's report on its whole log.
func (r *Rig) Performance() (report requestlog.Performance) {
	r.t.Helper()
	r.Call(r.Project.Keys.Read, http.MethodGet, r.Project.Path+"/performance?hours=168&limit=200", nil).Decode(&report)
	return report
}

// Count is the number of rows of what follows a FROM.
func (r *Rig) Count(from string) int {
	r.t.Helper()
	var count uint64
	_, err := r.Spy.DB.Query(r.t.Context(), clickhouse.Statement{SQL: "SELECT count() FROM " + from}, func(row clickhouse.Row) error {
		return row.Scan(&count)
	})
	r.Must(err)
	return int(count)
}

// BucketRows stands for every table of partial rows after a FROM.
const BucketRows = "merge(currentDatabase(), '^bucket_rows_')"

// LogTo is an option that sends the server's log to w.
func LogTo(w io.Writer) func(*app.Config) {
	return func(config *app.Config) { config.Log = slog.New(slog.NewTextHandler(w, nil)) }
}
