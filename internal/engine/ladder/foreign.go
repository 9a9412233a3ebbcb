package ladder

import (
	"context"

	"github.com/griddlehq/griddle/internal/engine/precompute"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/model/source"
)

func (r *read) isForeign() bool {
	_, foreign := r.source.(source.Foreign)
	return foreign
}

func (r *read) watched() source.Watch {
	watch := source.Watch{MaxStaleness: r.options.MaxStaleness, Patient: r.options.Warm}
	for _, stack := range r.stacks {
		watch.Queries = append(watch.Queries, stack.Query)
	}
	return watch
}

// watch gets a foreign source's fingerprint ready, if a tier may need it.
func (r *read) watch(ctx context.Context) error {
	foreign, ok := r.source.(source.Foreign)
	mayCache := r.options.Force == "" && r.unavailable(source.Cache) == ""
	mayBuild := r.unavailable(source.Precompute) == "" && (r.options.Force == "" || r.options.Force == source.Precompute || r.options.Warm)
	if !ok {
		return nil
	}
	watch := r.watched()
	if !mayCache && !mayBuild {
		watch.Queries = nil
	}
	watched, err := foreign.Watch(ctx, watch)
	if err != nil {
		return err
	}
	r.source, r.declines, r.leasedSince, r.behind = watched.Source, watched.Declines, watched.Since, watched.Behind
	if !watched.Since.IsZero() {
		// The fingerprint has used the allowance up.
		r.options.MaxStaleness = 0
	}
	if watched.Declines[source.Cache] == source.NotSurveyed {
		r.fingerprintLater(mayBuild)
	}
	return nil
}

func (r *read) fingerprintLater(thenBuild bool) {
	if thenBuild {
		for _, stack := range r.stacks {
			r.buildLater(stack, false)
		}
		return
	}
	foreign, watch := r.source.(source.Foreign), r.watched()
	watch.Patient = true
	key, _ := r.question()
	r.Queue.Add(precompute.Job{Project: foreign.Project(), Key: "survey " + string(key[:]), Run: func(ctx context.Context, _ precompute.Pause) error {
		_, err := foreign.Watch(ctx, watch)
		return err
	}})
}

// readyToBuild gives a source that can fingerprint the query's buckets, or nil if there is none.
func readyToBuild(ctx context.Context, src source.Source, q *query.Query) (source.Source, error) {
	foreign, ok := src.(source.Foreign)
	if !ok {
		return src, nil
	}
	watched, err := foreign.Watch(ctx, source.Watch{Patient: true, Queries: []*query.Query{q}})
	if err != nil || watched.Declines[source.Precompute] != "" {
		return nil, err
	}
	return watched.Source, nil
}
