package main

import (
	"slices"
	"strconv"
	"time"

	"github.com/griddlehq/griddle/internal/model/source"
)

// plainSQL is the baseline's column.
const plainSQL source.Tier = "plain SQL"

// tileTable is the times of every tile on every tier, under one scenario.
type tileTable struct {
	scenario
	rows []*tileRow
	// atOnce is the time to load the whole dashboard with its tiles side by side, as a browser does.
	atOnce map[source.Tier]time.Duration
}

type tileRow struct {
	tile
	// cells lacks the tiers that declined.
	cells map[source.Tier]cell
	// fastestPlain is the variant of the plain SQL that won.
	fastestPlain string
}

type cell struct {
	time     time.Duration
	rowsRead uint64
	// answer is the reply without its meta.
	answer []byte
}

// total is the dashboard's time on a tier. A tile that the tier declines counts with the next that serves it.
func (t *tileTable) total(tier source.Tier) (total time.Duration) {
	for _, row := range t.rows[:len(dashboard)] {
		cell, served := row.cells[tier]
		for next := slices.Index(scanningTiers, tier) + 1; !served; next++ {
			cell, served = row.cells[scanningTiers[next]]
		}
		total += cell.time
	}
	return total
}

func (t *tileTable) print() error {
	tiers := slices.Concat([]source.Tier{source.Precompute}, scanningTiers, []source.Tier{plainSQL})
	header, totals, atOnce := []string{t.title()}, []string{"DASHBOARD, tile by tile"}, []string{"DASHBOARD, at once"}
	for _, tier := range tiers {
		header, totals, atOnce = append(header, string(tier)), append(totals, millis(t.total(tier))), append(atOnce, millis(t.atOnce[tier]))
	}
	lines := [][]string{append(header, "rows: precompute", "full_join")}
	for _, row := range t.rows {
		line := []string{row.name}
		for _, tier := range tiers {
			line = append(line, millis(row.cells[tier].time))
		}
		for _, tier := range []source.Tier{source.Precompute, source.FullJoin} {
			line = append(line, strconv.FormatUint(row.cells[tier].rowsRead, 10))
		}
		lines = append(lines, line)
	}
	say("")
	return printTable(slices.Insert(lines, 1+len(dashboard), append(totals, "", ""), append(atOnce, "", "")))
}
