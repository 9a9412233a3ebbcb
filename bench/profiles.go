package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/program/client"
	"github.com/griddlehq/griddle/internal/store/event"
	"github.com/griddlehq/griddle/internal/store/project"
)

const (
	minLookupRowsGain = 5
	lookups           = 100
	dormantProfiles   = 100_000
	// mostStatementsPerBatch has room for the events' own, and for the background's meanwhile.
	mostStatementsPerBatch = 8
)

func newProfilesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "profiles", Short: "Count the rows, memory and statements that profiles and look-ups take", Args: cobra.NoArgs}
	options, bench := addRigFlags(cmd), &profilesBench{tap: &tap{}}
	cmd.Flags().IntVar(&bench.profiles, "profiles", 5_000_000, "how many profiles to load")
	cmd.Flags().IntVar(&bench.events, "events", 100_000, "how many events a month the session look-up starts with")
	options.through = func(db clickhouse.DB) clickhouse.DB {
		bench.tap.DB = db
		return bench.tap
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withRig(cmd.Context(), *options, func(r *rig) error {
			bench.rig = r
			return bench.run(cmd.Context())
		})
	}
	return cmd
}

type profilesBench struct {
	*rig
	tap              *tap
	profiles, events int

	people  project.Project
	targets targets
}

func (b *profilesBench) run(ctx context.Context) (err error) {
	if err := b.DB.Exec(ctx, clickhouse.Statement{SQL: byMonthSQL, Tag: "bench"}); err != nil {
		return err
	}
	b.people, err = b.project(ctx, "people", func(p project.Project) error { return b.load(ctx, p) })
	if err != nil || b.loadOnly {
		return err
	}
	for _, step := range []func(context.Context) error{b.checkLookup, b.checkPages, b.checkMerged, b.checkDormant, b.checkSessions} {
		if err := step(ctx); err != nil {
			return err
		}
		say("")
	}
	return b.targets.err()
}

func (b *profilesBench) get(ctx context.Context, p project.Project, route string, reply any) error {
	return b.client.Call(ctx, http.MethodGet, client.ProjectPath(p.Name, route), nil, reply)
}

// checkLookup runs each statement of each look-up again, with the copy in place of the table.
func (b *profilesBench) checkLookup(ctx context.Context) error {
	for _, table := range []string{"profiles", byMonthTable} {
		var rows, parts uint64
		const sizeSQL = "SELECT sum(rows), count() FROM system.parts WHERE active AND database = currentDatabase() AND table = {table:String}"
		if err := b.scan(ctx, sizeSQL, clickhouse.Params{"table": clickhouse.String(table)}, &rows, &parts); err != nil {
			return err
		}
		say("%s: %d rows in %d parts", table, rows, parts)
	}
	var own, byMonth clickhouse.Stats
	for i := range lookups {
		ran, err := b.tap.during(func() error {
			return b.get(ctx, b.people, "/profiles/"+profileID(i*(b.profiles/lookups)+i%months), new(any))
		})
		if err != nil {
			return err
		}
		for _, statement := range tagged(ran, "profile.get/") {
			statement.SQL = strings.Replace(statement.SQL, "FROM profiles ", "FROM "+byMonthTable+" ", 1)
			stats, err := b.DB.Query(ctx, statement.Statement, func(clickhouse.Row) error { return nil })
			if err != nil {
				return err
			}
			own.Add(statement.stats)
			byMonth.Add(stats)
		}
	}
	fewer := ratio(byMonth.RowsRead, own.RowsRead)
	b.targets.check(fewer >= minLookupRowsGain, "a look-up reads %d rows, and %d in the copy partitioned by month: %.1fx fewer (target %dx)",
		own.RowsRead/lookups, byMonth.RowsRead/lookups, fewer, minLookupRowsGain)
	return nil
}

// tagged leaves out what the background ran meanwhile.
func tagged(ran []ranStatement, prefix string) []ranStatement {
	return slices.DeleteFunc(ran, func(statement ranStatement) bool { return !strings.HasPrefix(statement.Tag, prefix) })
}

func (b *profilesBench) checkMerged(ctx context.Context) error {
	rows := map[string]uint64{}
	for _, table := range []string{"profiles", byMonthTable, "sightings"} {
		var count uint64
		if err := b.DB.Exec(ctx, clickhouse.Statement{SQL: "OPTIMIZE TABLE " + table + " FINAL", Tag: "bench"}); err != nil {
			return err
		}
		if err := b.scan(ctx, "SELECT count() FROM "+table, nil, &count); err != nil {
			return err
		}
		rows[table] = count
	}
	b.targets.check(rows["profiles"] == uint64(b.profiles), "after every merge, %d rows remain of %d profiles, and %d in the copy",
		rows["profiles"], b.profiles, rows[byMonthTable])
	return b.checkLookup(ctx)
}

// checkDormant sends one event for each of many profiles that the server has never read, in no order.
func (b *profilesBench) checkDormant(ctx context.Context) error {
	numbers := rand.New(rand.NewPCG(2, 0)).Perm(b.profiles)
	people := min(dormantProfiles, b.profiles/3)
	for _, run := range []struct {
		batches int
		sets    bool
	}{{5, false}, {5, true}, {20, true}} {
		events := make([]event.Input, people)
		for i := range events {
			events[i] = event.Input{Event: "returned", DistinctID: profileID(numbers[i])}
			if run.sets {
				events[i].Properties.Set(event.SetProperty, event.Value(fmt.Sprintf(`{"returned":%d}`, time.Now().Unix())))
			}
		}
		numbers = numbers[people:]
		ran, err := b.tap.during(func() error {
			for batch := range slices.Chunk(events, (people+run.batches-1)/run.batches) {
				if err := b.post(ctx, b.people, "/events", batch, new(any)); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		b.targets.check(len(ran) <= mostStatementsPerBatch*run.batches, "%d events for dormant profiles in %d batches, $set %t: %d statements, %d of them to write profiles",
			people, run.batches, run.sets, len(ran), len(tagged(slices.Clone(ran), "profile.write/")))
	}
	return nil
}
