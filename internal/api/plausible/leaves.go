package plausible

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/griddlehq/griddle/internal/api/capture"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/engine/mvcc"
	"github.com/griddlehq/griddle/internal/store/event"
)

const (
	// quietTime is how long after its last engagement a view counts as left. It is a session's timeout.
	quietTime = 30 * time.Minute
	// longestView is a long day, after which a visitor has another id.
	longestView = 25 * time.Hour
)

// Leaves writes the $pageleave from which time on page and scroll depth are read.
// Plausible's script sends none. It reports the time since its last report whenever
// a tab is hidden, so a view's figures are known only once it has gone quiet.
//
// A leave takes its id from its view, so to write one again, after a restart or on
// another server, changes nothing. Leaves is not safe for concurrent use.
type Leaves struct {
	DB     clickhouse.DB
	Intake *capture.Intake

	// written has, by project, the time up to which quiet views have their leave.
	written map[uint64]time.Time
}

// Write adds the leaves of the project's views that have gone quiet by now.
func (l *Leaves) Write(ctx context.Context, projectID uint64, now time.Time) error {
	snapshot, err := l.Intake.Events.Changes.Latest(ctx, projectID)
	if err != nil {
		return err
	}
	if l.written == nil {
		l.written = map[uint64]time.Time{}
	}
	from, known := l.written[projectID]
	if !known {
		from = now.Add(-longestView)
	}
	// An hour at a time bounds the leaves in memory.
	for end := now.Add(-quietTime); from.Before(end); from = l.written[projectID] {
		hour := from.Truncate(time.Hour)
		to := hour.Add(min(time.Hour, end.Sub(hour)))
		if len(event.CellsOf(snapshot).Between(hour.Unix(), hour.Add(time.Hour).Unix())) > 0 {
			leaves, err := l.read(ctx, projectID, snapshot, from, to)
			if err == nil && len(leaves) > 0 {
				_, err = l.Intake.Write(ctx, projectID, leaves, false)
			}
			if err != nil {
				return fmt.Errorf("write the leaves of Plausible's views: %w", err)
			}
		}
		l.written[projectID] = to
	}
	return nil
}

// engagedSQL is the views and engagements of each page that a visitor was engaged with in an hour.
var engagedSQL = `
SELECT ` + strings.Join(event.InputColumns(), ", ") + `, page
FROM events
WHERE project_id = {project:UInt64} AND $visible AND hour >= {earliest:DateTime('UTC')} AND event IN ('$pageview', 'engagement')
  AND (visitor, page) IN (
    SELECT visitor, page FROM events
    WHERE project_id = {project:UInt64} AND hour = {hour:DateTime('UTC')} AND event = 'engagement'
      AND toUnixTimestamp64Milli(timestamp) BETWEEN {from:Int64} AND {to:Int64})
ORDER BY distinct_id, page, timestamp, arrival`

// read gives the leaves of the views whose last engagement lies in [from, to), which is within one hour.
func (l *Leaves) read(ctx context.Context, projectID uint64, snapshot mvcc.Snapshot, from, to time.Time) (leaves []event.Input, err error) {
	var open view
	end := func() {
		if at := open.last.Timestamp; open.id != "" && !at.Before(from) && at.Before(to) {
			leaves = append(leaves, open.leave())
		}
	}
	hour := from.Truncate(time.Hour)
	_, err = l.DB.Query(ctx, snapshot.VisibleIn(clickhouse.Statement{SQL: engagedSQL, Tag: "plausible.leaves", Stream: true, Params: clickhouse.Params{
		"project": clickhouse.Uint(projectID), "hour": clickhouse.Seconds(hour), "earliest": clickhouse.Seconds(hour.Add(-longestView)),
		"from": clickhouse.Int(from.UnixMilli()), "to": clickhouse.Int(to.UnixMilli()),
	}}), func(row clickhouse.Row) error {
		var page string
		switch in, err := event.ScanInput(row, &page); {
		case err != nil:
			return err
		case in.Properties.Get("$lib").Text() != library:
		case in.Event == event.Pageview:
			end()
			open = view{id: in.ID, visitor: in.DistinctID, page: page}
		case in.DistinctID == open.visitor && page == open.page:
			open.add(in)
		}
		return nil
	})
	end()
	return leaves, err
}

// view is a page view, with its engagements so far.
type view struct {
	id, visitor, page string
	last              event.Input
	millis, percent   float64
}

func (v *view) add(engagement event.Input) {
	millis, _ := engagement.Properties.Get(engagedProperty).Float()
	percent, _ := engagement.Properties.Get(scrollProperty).Float()
	v.last, v.millis, v.percent = engagement, v.millis+max(millis, 0), max(v.percent, percent)
}

// leave has the time, session and properties of the last engagement, so that it changes no other figure.
func (v *view) leave() event.Input {
	in := v.last
	in.ID, in.Event = v.id+"/leave", event.Pageleave
	for _, name := range []string{engagedProperty, scrollProperty, event.SetProperty, event.SetOnceProperty, event.UnsetProperty} {
		in.Properties.Delete(name)
	}
	in.Properties.Set("$prev_pageview_duration", event.Float(v.millis/1000))
	in.Properties.Set("$prev_pageview_max_scroll_percentage", event.Float(v.percent/100))
	return in
}
