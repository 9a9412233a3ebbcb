package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/client"
	"github.com/griddlehq/griddle/internal/ladder"
	"github.com/griddlehq/griddle/internal/source"
)

// plainSQL is the baseline's column.
const plainSQL source.Tier = "plain SQL"

// tileTable is the times of every tile on every tier, under one scenario.
type tileTable struct {
	scenario
	rows []*tileRow
}

type tileRow struct {
	tile
	// cells lacks the tiers that declined.
	cells map[source.Tier]cell
}

type cell struct {
	time     time.Duration
	rowsRead uint64
	// answer is the reply without its meta.
	answer []byte
}

func (b *webBench) timeTier(ctx context.Context, s scenario, row *tileRow, tier source.Tier) error {
	var reply tileReply
	request := s.request(row.tile).with(fields{"tier": tier})
	times, err := timeRuns(b.runs, func() error { return b.post(ctx, b.site, row.route, request, &reply) })
	if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Status == http.StatusConflict && (tier != source.Precompute || row.plain == "") {
		return nil
	}
	if err != nil {
		return err
	}
	var meta ladder.Meta
	if err := json.Unmarshal(reply["meta"], &meta); err != nil {
		return err
	}
	delete(reply, "meta")
	answer, err := json.Marshal(reply)
	row.cells[tier] = cell{times.median(), meta.RowsRead, answer}
	return err
}

// figures are what a tile and its plain SQL both give for a row.
type figures struct {
	Visitors   uint64  `json:"visitors"`
	Views      uint64  `json:"views"`
	Sessions   uint64  `json:"sessions"`
	BounceRate float64 `json:"bounce_rate"`
}

// timePlain times the fastest way to write a tile by hand, straight on the engine.
func (b *webBench) timePlain(ctx context.Context, s scenario, row *tileRow) error {
	want, err := figuresOf(row.cells[source.FullJoin].answer)
	if err != nil {
		return err
	}
	for _, sql := range plainVariants(row.plain, s.country != "") {
		var got []figures
		var stats clickhouse.Stats
		times, err := timeRuns(b.runs, func() (err error) {
			got = nil
			stats, err = b.DB.Query(ctx, clickhouse.Statement{SQL: sql, Tag: "bench", Params: clickhouse.Params{
				"project": clickhouse.Uint(b.site.ID), "country": clickhouse.String(s.country),
				"from": clickhouse.Time(s.window.From), "to": clickhouse.Time(s.window.To),
			}}, func(result clickhouse.Row) error {
				var value string
				got = append(got, figures{})
				last := &got[len(got)-1]
				return result.Scan(&value, &last.Visitors, &last.Views, &last.Sessions, &last.BounceRate)
			})
			return err
		})
		if err != nil {
			return err
		}
		if !slices.EqualFunc(got, want, figures.equal) {
			return fmt.Errorf("answered\n%v\nbut full_join\n%v", got, want)
		}
		if best, timed := row.cells[plainSQL]; !timed || times.median() < best.time {
			row.cells[plainSQL] = cell{time: times.median(), rowsRead: stats.RowsRead}
		}
	}
	return nil
}

func (f figures) equal(other figures) bool {
	return f.Visitors == other.Visitors && f.Views == other.Views && f.Sessions == other.Sessions && math.Abs(f.BounceRate-other.BounceRate) < 1e-9
}

// figuresOf reads a reply whose data is one row or several, leaving out a chart's empty buckets.
func figuresOf(answer []byte) ([]figures, error) {
	var one struct{ Data figures }
	if json.Unmarshal(answer, &one) == nil {
		return []figures{one.Data}, nil
	}
	var several struct{ Data []figures }
	err := json.Unmarshal(answer, &several)
	return slices.DeleteFunc(several.Data, func(row figures) bool { return row == figures{} }), err
}

func (t *tileTable) title() string {
	if t.country == "" {
		return "unfiltered"
	}
	return "country is " + t.country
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
	header, totals := []string{t.title()}, []string{"DASHBOARD"}
	for _, tier := range tiers {
		header, totals = append(header, string(tier)), append(totals, millis(t.total(tier)))
	}
	lines := [][]string{append(header, "rows: precompute", "full_join")}
	for _, row := range t.rows {
		line := []string{row.name}
		for _, tier := range tiers {
			text := "-"
			if cell, served := row.cells[tier]; served {
				text = millis(cell.time)
			}
			line = append(line, text)
		}
		for _, tier := range []source.Tier{source.Precompute, source.FullJoin} {
			line = append(line, strconv.FormatUint(row.cells[tier].rowsRead, 10))
		}
		lines = append(lines, line)
	}
	say("")
	return printTable(slices.Insert(lines, 1+len(dashboard), append(totals, "", "")))
}
