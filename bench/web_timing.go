package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/griddlehq/griddle/internal/api/server"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/program/client"
)

func (b site) timeTier(ctx context.Context, s scenario, row *tileRow, tier source.Tier) error {
	var reply tileReply
	request := s.request(row.tile).with(fields{"tier": tier})
	times, err := timeRuns(b.runs, func() error { return b.post(ctx, b.owner, row.route, request, &reply) })
	if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Status == http.StatusConflict && (tier != source.Precompute || row.plain == "") {
		return nil
	}
	if err != nil {
		return err
	}
	meta, answer, err := reply.split()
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

// neverSpill is for a statement that has the machine to itself.
var neverSpill = clickhouse.Settings{"max_bytes_ratio_before_external_group_by": "0"}

// timePlain times the fastest way to write a tile by hand, straight on the engine.
func (b site) timePlain(ctx context.Context, s scenario, row *tileRow) error {
	want, err := figuresOf(row.cells[source.FullJoin].answer)
	if err != nil {
		return err
	}
	for _, sql := range plainVariants(row.plain, s) {
		var got []figures
		var stats clickhouse.Stats
		times, err := timeRuns(b.runs, func() (err error) {
			got, stats, err = b.runPlain(ctx, s, sql, neverSpill)
			return err
		})
		if err != nil {
			return err
		}
		if !slices.EqualFunc(got, want, figures.equal) {
			return fmt.Errorf("answered\n%v\nbut full_join\n%v", got, want)
		}
		if best, timed := row.cells[plainSQL]; !timed || times.median() < best.time {
			row.cells[plainSQL], row.fastestPlain = cell{time: times.median(), rowsRead: stats.RowsRead}, sql
		}
	}
	return nil
}

func (b site) runPlain(ctx context.Context, s scenario, sql string, settings clickhouse.Settings) (rows []figures, stats clickhouse.Stats, err error) {
	stats, err = b.DB.Query(ctx, clickhouse.Statement{SQL: sql, Tag: "bench", Settings: settings, Params: b.params(s)}, func(result clickhouse.Row) error {
		var value string
		var row figures
		err := result.Scan(&value, &row.Visitors, &row.Views, &row.Sessions, &row.BounceRate)
		rows = append(rows, row)
		return err
	})
	return rows, stats, err
}

// timeBatch loads the dashboard from buckets through /batch.
func (b site) timeBatch(ctx context.Context, table *tileTable) error {
	times, err := timeRuns(b.runs, func() error {
		_, err := b.loadDashboard(ctx, table.scenario, fields{"tier": source.Precompute})
		return err
	})
	if err == nil {
		table.atOnce = map[source.Tier]time.Duration{source.Precompute: times.median()}
	}
	return err
}

// loadDashboard asks for every tile in one request, each with the extra fields.
func (b site) loadDashboard(ctx context.Context, s scenario, extra fields) (replies []tileReply, err error) {
	var batch []fields
	for _, tile := range dashboard {
		batch = append(batch, fields{"route": tile.route, "query": s.request(tile).with(extra)})
	}
	err = b.post(ctx, b.owner, "/batch", batch, &replies)
	for _, reply := range replies {
		if failure, failed := reply["error"]; failed {
			return nil, fmt.Errorf("/batch: %s", failure)
		}
	}
	return replies, err
}

// timePlainAtOnce gives the plain SQL the same chance: as many statements side by side as a batch runs.
func (b site) timePlainAtOnce(ctx context.Context, table *tileTable, runs int) error {
	times, err := timeRuns(runs, func() error {
		var statements errgroup.Group
		statements.SetLimit(server.ConcurrentBatchQueries)
		for _, row := range table.rows[:len(dashboard)] {
			statements.Go(func() error {
				_, _, err := b.runPlain(ctx, table.scenario, row.fastestPlain, nil)
				return err
			})
		}
		return statements.Wait()
	})
	if err == nil {
		table.atOnce[plainSQL] = times.median()
	}
	return err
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
