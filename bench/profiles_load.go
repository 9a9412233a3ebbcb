package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/profile"
	"github.com/griddlehq/griddle/internal/project"
)

const (
	months = 12
	// monthlyChance is that of a profile's being updated in each month after its first.
	monthlyChance   = 0.1
	updatesPerBatch = 50_000

	byMonthTable = "profiles_by_month"
	byMonthSQL   = `CREATE TABLE IF NOT EXISTS ` + byMonthTable + ` AS profiles
ENGINE = ReplacingMergeTree(version) PARTITION BY toYYYYMM(updated_at) ORDER BY (project_id, id) SETTINGS index_granularity = 1024`

	// The profiles' past events are not loaded, but a look-up must read what they would have left.
	sightingsSQL = `INSERT INTO sightings
SELECT {project:UInt64}, 'user-' || leftPad(toString(number), 8, '0'), 1735689600000 + number, 1735689600000 + 2 * number FROM numbers({profiles:UInt64})`
)

func profileID(number int) string { return fmt.Sprintf("user-%08d", number) }

// load writes a year of updates through the write path, a month at a time.
func (b *profilesBench) load(ctx context.Context, p project.Project) error {
	defer func() { b.tap.month = time.Time{} }()
	random := rand.New(rand.NewPCG(1, 0))
	for month := range months {
		b.tap.month = time.Date(2025, time.Month(1+month), 15, 0, 0, 0, 0, time.UTC)
		var batch []profile.Update
		for number := range b.profiles {
			if first := number % months; first == month || first < month && random.Float64() < monthlyChance {
				batch = append(batch, updateOf(number, month, random))
			}
			if len(batch) == updatesPerBatch || number == b.profiles-1 {
				if _, err := b.Profiles.Write(ctx, p.ID, batch); err != nil {
					return err
				}
				batch = batch[:0]
			}
		}
		say("%d of %d months", month+1, months)
	}
	return b.DB.Exec(ctx, clickhouse.Statement{SQL: sightingsSQL, Tag: "bench", Params: clickhouse.Params{
		"project": clickhouse.Uint(p.ID), "profiles": clickhouse.Uint(uint64(b.profiles)),
	}})
}

// updateOf draws the plan afresh, so that many a profile once had one that it no longer has.
func updateOf(number, month int, random *rand.Rand) profile.Update {
	plan := "free"
	if chance := random.Float64(); chance < 0.01 {
		plan = "enterprise"
	} else if chance < 0.2 {
		plan = "pro"
	}
	u := profile.Update{ID: profileID(number)}
	u.Set.SetText("plan", plan)
	u.Set.SetText("last_active", fmt.Sprintf("2025-%02d", 1+month))
	if number%months == month {
		u.Set.SetText("name", fmt.Sprintf("Member %x", random.Uint32()))
		u.Set.SetText("email", fmt.Sprintf("member%d@company%d.example", number, number%50_000))
		u.Set.SetText("country", fmt.Sprint("C", random.IntN(100)))
		u.Set.SetText("first_page", fmt.Sprintf("https://shop.example/blog/post-%d?utm_source=newsletter", random.IntN(30_000)))
	}
	return u
}
