package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/griddlehq/griddle/internal/engine/ladder"
	"github.com/griddlehq/griddle/internal/ops/tune"
	"github.com/griddlehq/griddle/internal/store/visit"
)

const (
	minTuningGain = 10
	// hotReads is how many make a field hot.
	hotReads = 3
)

func propertyIs(name, value string) []fields {
	return []fields{{"field": "property:" + name, "op": "is", "values": []string{value}}}
}

// Every event has a language, and only a sign-up or a purchase has a plan.
var hotFilters = []tile{
	{name: "overview in one language", route: "/web/overview", fields: fields{"filters": propertyIs("$browser_language", "de-DE")}},
	{name: "browsers in one language", route: "/web/breakdown", fields: fields{"by": "browser", "filters": propertyIs("$browser_language", "de-DE")}},
	{name: "events of one plan", route: "/query", fields: fields{"source": "events", "filters": propertyIs("plan", "free")}},
}

// measureTuning holds scans that filter on a property against the same after doctor --apply.
// It leaves the table as it was made, so that the next run starts from there too.
func (b *webBench) measureTuning(ctx context.Context, s scenario) (err error) {
	if err := b.dropHotColumns(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.dropHotColumns(context.WithoutCancel(ctx))) }()
	var width float64
	if err := b.scan(ctx, "SELECT avg(length(properties)) FROM events", nil, &width); err != nil {
		return err
	}
	say("\nFilters on a property; an event's properties column holds %.0f bytes", width)

	before, err := b.scanHotFilters(ctx, s, hotReads)
	if err != nil {
		return err
	}
	report, err := b.client.Tune(ctx, tune.Options{})
	if err != nil {
		return err
	}
	for _, change := range report.Changes {
		say("%s the %s on %s, of %s: %s", change.Action, change.Kind, change.Field, humanize.IBytes(change.Bytes), change.Reason)
	}
	say("The tables went from %s to %s", humanize.IBytes(report.Before.Tables), humanize.IBytes(report.After.Tables))
	after, err := b.scanHotFilters(ctx, s, 1)
	if err != nil {
		return err
	}

	for i, tile := range hotFilters {
		if !slices.Equal(before[i].data, after[i].data) {
			return fmt.Errorf("%s: %s before tuning, and %s after", tile.name, before[i].data, after[i].data)
		}
		gain := ratio(before[i].bytes, after[i].bytes)
		b.targets.check(gain >= minTuningGain, "%s: the same answer from %s, not %s: %.1fx fewer bytes after --apply (target %dx)",
			tile.name, humanize.IBytes(after[i].bytes), humanize.IBytes(before[i].bytes), gain, minTuningGain)
	}
	return nil
}

type scanned struct {
	data  json.RawMessage
	bytes uint64
}

func (b *webBench) scanHotFilters(ctx context.Context, s scenario, times int) (all []scanned, err error) {
	for _, tile := range hotFilters {
		var reply struct {
			Data json.RawMessage
			Meta ladder.Meta
		}
		for range times {
			if err := b.post(ctx, b.owner, tile.route, s.request(tile).with(fields{"precompute": false}), &reply); err != nil {
				return nil, err
			}
		}
		all = append(all, scanned{reply.Data, reply.Meta.BytesRead})
	}
	return all, nil
}

// dropHotColumns need not wait between its steps, as no read is in flight.
func (b *webBench) dropHotColumns(ctx context.Context) error {
	columns, err := b.Columns.List(ctx, visit.Properties)
	for _, column := range columns {
		err = errors.Join(err, b.Columns.Drop(ctx, visit.Properties, column.Field))
	}
	return err
}
