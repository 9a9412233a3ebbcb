package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/engine/materialized"
	"github.com/griddlehq/griddle/internal/engine/requestlog"
	"github.com/griddlehq/griddle/internal/engine/rollup"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/model/source"
)

// minNarrowing is how many times fewer bytes a column must take to read than the wide one.
const minNarrowing = 2

// proposal is an addition that the log asks for, and that a sample says would pay.
type proposal struct {
	subject
	on   *table
	need requestlog.Need
	estimate
}

// estimate is what the sample said: of a column, profile, and of a rollup, gain.
type estimate struct {
	pays    bool
	profile profile
	gain    float64
}

type estimateKey struct {
	subject
	projects string
}

// wasted takes a read's time to go with its bytes.
func (p *proposal) wasted() time.Duration {
	cost, share := p.need.Cost, 1-1/p.gain
	if p.kind == Column {
		spared := float64(cost.Rows) * (p.profile.wide - p.profile.narrow())
		share = min(spared/float64(max(cost.Bytes, 1)), 1-p.profile.narrow()/p.profile.wide)
	}
	return time.Duration(float64(cost.Elapsed) * share)
}

func isHot(need requestlog.Need) bool { return need.Reads >= minReads && need.Cost.Rows >= minRows }

// propose lists what would serve the needs, what would save most time first.
// Rollups are considered first, as a column is only for the reads that they leave.
func (s *inventory) propose(ctx context.Context, needs []requestlog.Need) ([]*proposal, error) {
	rollups, err := s.proposeKind(ctx, Rollup, source.Rollable, needs)
	if err != nil {
		return nil, err
	}
	left := slices.Clone(needs)
	for _, rolled := range needs {
		of := subject{sqlast.Name(rolled.Table), Rollup, rolled.Field}
		at := slices.IndexFunc(left, func(need requestlog.Need) bool {
			return need.Use == source.Use{Kind: source.Extracted, Table: rolled.Table, Field: rolled.Field}
		})
		if rolled.Kind == source.Rollable && at >= 0 && (s.has(of) || slices.ContainsFunc(rollups, func(p *proposal) bool { return p.subject == of })) {
			left[at] = without(left[at], rolled)
		}
	}
	columns, err := s.proposeKind(ctx, Column, source.Extracted, left)
	proposals := slices.Concat(rollups, columns)
	slices.SortStableFunc(proposals, func(a, b *proposal) int { return cmp.Compare(b.wasted(), a.wasted()) })
	return proposals, err
}

func without(need, part requestlog.Need) requestlog.Need {
	less := func(from *uint64, by uint64) { *from -= min(*from, by) }
	less(&need.Reads, part.Reads)
	less(&need.Cost.Scans, part.Cost.Scans)
	less(&need.Cost.Rows, part.Cost.Rows)
	less(&need.Cost.Bytes, part.Cost.Bytes)
	need.Cost.Elapsed = max(need.Cost.Elapsed-part.Cost.Elapsed, 0)
	return need
}

func (s *inventory) proposeKind(ctx context.Context, kind Kind, use source.UseKind, needs []requestlog.Need) (proposals []*proposal, err error) {
	sampled := 0
	for _, need := range needs {
		p := &proposal{subject: subject{sqlast.Name(need.Table), kind, need.Field}, on: find(s.tables, sqlast.Name(need.Table)), need: need}
		if need.Kind != use || !isHot(need) || !s.mayPropose(p) || sampled == maxSampled {
			continue
		}
		sampled++
		var known bool
		key := estimateKey{p.subject, fmt.Sprint(need.Projects)}
		if p.estimate, known = s.estimates.GetIfPresent(key); !known {
			if p.estimate, err = s.estimateGain(ctx, p); err != nil {
				return nil, err
			}
			s.estimates.Set(key, p.estimate)
		}
		if p.pays {
			proposals = append(proposals, p)
		}
	}
	return proposals, nil
}

func (s *inventory) mayPropose(p *proposal) bool {
	last := s.records[p.subject]
	return p.on != nil && !s.has(p.subject) && !last.isManual() && last.state != retired && len(p.field) <= materialized.MaxFieldBytes
}

func (s *inventory) estimateGain(ctx context.Context, p *proposal) (estimate, error) {
	where, err := s.sample(ctx, p.on, p.need.Projects)
	if err != nil {
		return estimate{}, err
	}
	if p.kind == Column {
		seen, err := s.profile(ctx, p.on, p.field, where)
		return estimate{pays: seen.set > 0 && seen.wide >= minNarrowing*seen.narrow(), profile: seen}, err
	}
	measured, err := s.Rollups.Measure(ctx, p.on.rollups, p.field, where)
	if _, cannot := errors.AsType[*query.Invalid](err); cannot {
		return estimate{}, nil
	}
	return estimate{pays: measured.Gain >= rollup.MinGain, gain: measured.Gain}, err
}
