package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/store/profile"
)

const minPageMemoryGain = 10

// Each gives the page that a list does. The first two deduplicate everything first.
var pageBaselines = []struct{ name, sql string }{
	{"argMax of the properties", `SELECT id FROM profiles WHERE project_id = {project:UInt64}
GROUP BY id HAVING JSONExtractString(argMax(properties, version), {name:String}) = {value:String} ORDER BY id LIMIT 50`},
	{"argMax of the condition", `SELECT id FROM profiles WHERE project_id = {project:UInt64}
GROUP BY id HAVING argMax(JSONExtractString(properties, {name:String}) = {value:String}, version) ORDER BY id LIMIT 50`},
	{"FINAL", `SELECT id FROM profiles FINAL WHERE project_id = {project:UInt64}
AND JSONExtractString(properties, {name:String}) = {value:String} ORDER BY id LIMIT 50`},
}

func (b *profilesBench) checkPages(ctx context.Context) error {
	last := b.profiles - 1
	for _, filter := range [][2]string{{"plan", "enterprise"}, {"email", fmt.Sprintf("member%d@company%d.example", last, last%50_000)}} {
		if err := b.checkPage(ctx, filter[0], filter[1]); err != nil {
			return err
		}
	}
	return nil
}

func (b *profilesBench) checkPage(ctx context.Context, name, value string) error {
	var page profile.Page
	ran, err := b.tap.during(func() error { return b.get(ctx, b.people, "/profiles?property="+name+":"+value, &page) })
	if err != nil {
		return err
	}
	var listed []string
	for _, person := range page.Data {
		listed = append(listed, person.ID)
	}
	var peak uint64
	for _, statement := range tagged(ran, "profile.list/") {
		bytes, err := b.memoryOf(ctx, statement.Statement)
		if err != nil {
			return err
		}
		peak = max(peak, bytes)
	}
	mebibytes := func(bytes uint64) string { return fmt.Sprintf("%.1f", float64(bytes)/(1<<20)) }
	table := [][]string{{name + ":" + value, "peak MiB", "MiB read"}, {"Griddle", mebibytes(peak), mebibytes(page.Meta.BytesRead)}}

	peaks := make([]uint64, len(pageBaselines))
	for i, baseline := range pageBaselines {
		statement := clickhouse.Statement{SQL: baseline.sql, Tag: "bench", Params: clickhouse.Params{
			"project": clickhouse.Uint(b.people.ID), "name": clickhouse.String(name), "value": clickhouse.String(value),
		}}
		ids, stats, err := b.texts(ctx, statement)
		if err != nil {
			return err
		}
		if len(ids) == 0 || !slices.Equal(ids, listed) {
			return fmt.Errorf("%s gave %v, but the list %v", baseline.name, ids, listed)
		}
		if peaks[i], err = b.memoryOf(ctx, statement); err != nil {
			return err
		}
		table = append(table, []string{baseline.name, mebibytes(peaks[i]), mebibytes(stats.BytesRead)})
	}
	err = printTable(table)
	less := ratio(min(peaks[0], peaks[1]), peak)
	b.targets.check(less >= minPageMemoryGain, "a page by %s takes %.0fx less memory than the leaner argMax (target %dx), and %.1fx less than FINAL",
		name, less, minPageMemoryGain, ratio(peaks[2], peak))
	return err
}

func (b *profilesBench) texts(ctx context.Context, statement clickhouse.Statement) (texts []string, stats clickhouse.Stats, err error) {
	stats, err = b.DB.Query(ctx, statement, func(row clickhouse.Row) error {
		texts = append(texts, "")
		return row.Scan(&texts[len(texts)-1])
	})
	return texts, stats, err
}

var peakMemoryLine = regexp.MustCompile(`(?i)peak memory:\s+([\d.]+) (B|KiB|MiB|GiB)`)

// memoryOf runs a statement, and gives the most that the engine held for it.
func (b *profilesBench) memoryOf(ctx context.Context, statement clickhouse.Statement) (uint64, error) {
	// Otherwise each thread's first 4 MiB go uncounted.
	statement.SQL, statement.Settings = "EXPLAIN ANALYZE "+statement.SQL, clickhouse.Settings{"max_untracked_memory": "0"}
	lines, _, err := b.texts(ctx, statement)
	if err != nil {
		return 0, err
	}
	for _, line := range lines {
		if match := peakMemoryLine.FindStringSubmatch(line); match != nil {
			amount, err := strconv.ParseFloat(match[1], 64)
			return uint64(amount * float64(uint64(1)<<(10*slices.Index([]string{"B", "KiB", "MiB", "GiB"}, match[2])))), err
		}
	}
	return 0, fmt.Errorf("no peak memory in %q", lines)
}
