package ladder

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/requestlog"
	"github.com/griddlehq/griddle/internal/source"
)

// call is one request, which may make several reads, such as of its comparison period.
type call struct {
	question requestlog.Question

	mutex sync.Mutex
	// entry has its first read's tag and shape, and the sums of all.
	entry *requestlog.Entry
}

type callKey struct{}

// Track makes the reads under the returned context one entry of the request
// log, which done writes. question says how to ask them again; its zone and
// mode of counting are filled in. A read that is not tracked is an entry of its own.
func (l *Ladder) Track(ctx context.Context, question requestlog.Question) (tracked context.Context, done func()) {
	c, started := &call{question: question}, time.Now()
	return context.WithValue(ctx, callKey{}, c), func() {
		if c.entry != nil {
			c.entry.Elapsed = time.Since(started)
			l.Requests.Record(*c.entry)
		}
	}
}

// record adds a read to its call. One that was refused or abandoned says nothing about speed.
func (r *read) record(ctx context.Context, answer answer, err error) {
	if _, refused := errors.AsType[*source.Declined](err); refused || err != nil && ctx.Err() != nil {
		return
	}
	c := ctx.Value(callKey{}).(*call)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.entry == nil {
		c.entry = new(r.entry(requestlog.Read, requestlog.OK))
		c.entry.Tier, c.entry.Declined = answer.tier, answer.skipped
		if r.isDemand() {
			c.entry.Question = c.question
			c.entry.Question.Zone, c.entry.Question.Uniques = r.options.Zone.String(), uniques(r.query.Node)
		}
	}
	if err != nil {
		c.entry.Outcome = requestlog.OutcomeOf(err)
	}
	r.noteWorkload(c.entry, answer)
	_, stats := r.trace.Ran()
	c.entry.Stats.Add(stats)
}

func (r *read) entry(kind requestlog.Kind, outcome requestlog.Outcome) requestlog.Entry {
	shape := r.subject(r.stacks[0]).Shape()
	for _, stack := range r.stacks[1:] {
		shape += "+" + r.subject(stack).Shape()[:8]
	}
	return requestlog.Entry{
		Project: r.source.Project(), Kind: kind, Tag: r.options.Tag, Shape: shape, Description: describe(r.query), Outcome: outcome,
	}
}

// isDemand reports whether buckets could serve a read like this one.
func (r *read) isDemand() bool {
	return r.unavailable(source.Precompute) == "" && r.options.Force == "" && !r.query.Window.WholeHours().Empty()
}

// uniques is the mode in which node counts distinct values, or "" if it counts none.
func uniques(node query.Node) string {
	at := slices.IndexFunc(node.Metrics, func(metric query.Metric) bool {
		_, distinct := metric.Measure.(query.Distinct)
		return distinct
	})
	switch {
	case at >= 0 && node.Metrics[at].Measure.(query.Distinct).Sketch:
		return "sketch"
	case at >= 0:
		return "exact"
	}
	for _, grouping := range node.Groupings {
		if mode := uniques(grouping.Node); mode != "" {
			return mode
		}
	}
	return ""
}
