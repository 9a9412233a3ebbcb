package parts

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/engine/mvcc"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/store/attach/schema"
)

const (
	// quickRows is how many rows a read will always wait to have scanned. It also waits for a share of its window's.
	quickRows  = 1_000_000
	quickShare = 4
	// maxScanRows ends a statement's list of parts, so that a long scan keeps its progress.
	maxScanRows = 50_000_000
	// maxListings bounds how often parts may be merged away between their listing and their scan.
	maxListings = 20
)

// complete gives a snapshot in which every part has its rowCount: the given one if it
// can, else a later one. met reports whether the need is too.
func (tr *Tracker) complete(ctx context.Context, t *schema.Table, s *Snapshot, need Need) (_ *Snapshot, met bool, err error) {
	var empty []string
	for listings := 0; listings < maxListings; {
		if s == nil {
			keepPrefetched := func(*Snapshot) {}
			if need.awaited && listings == 0 {
				keepPrefetched = tr.prefetch(ctx, t)
			}
			if s, err = tr.list(ctx, t); err != nil {
				return nil, false, err
			}
			keepPrefetched(s)
			listings++
			for _, p := range s.parts {
				// It was there all along, so its rows are all deleted, or hidden by a row policy.
				if slices.Contains(empty, p.name) {
					p.sums.Store(rowCount.key, mvcc.NewTotals(nil))
				}
			}
		}
		if s.Opaque != "" {
			return s, false, nil
		}

		sums, turn := []Sum{rowCount}, tr.foreground
		parts, rows := lacking(s.parts, sums, calendar.Always)
		if len(parts) == 0 {
			sums = need.Sums
			if parts, rows = lacking(s.parts, sums, need.Window); len(parts) == 0 {
				return s, true, nil
			}
			if !need.Patient && rows > max(quickRows, s.Rows(need.Window)/quickShare) {
				return s, false, nil
			} else if need.Patient && rows > quickRows {
				turn = tr.background
			}
		} else if rows <= quickRows {
			sums = append(sums, tr.likely()...)
		}
		if empty, err = s.scan(ctx, turn, parts, sums); err != nil {
			return nil, false, err
		}
		if len(empty) > 0 {
			s = nil
		}
	}
	return nil, false, fmt.Errorf("fingerprint %s: its parts are merged faster than they can be read", t)
}

// lacking lists the parts with rows in the window that lack one of the sums.
func lacking(all []part, sums []Sum, window calendar.Window) (parts []part, rows uint64) {
	from, to := HoursOf(window)
	for _, p := range all {
		if slices.ContainsFunc(sums, func(of Sum) bool { return p.totals(of) == nil }) && p.touches(from, to) {
			parts, rows = append(parts, p), rows+p.rows
		}
	}
	return parts, rows
}

// scan reads some of the parts and stores their sums. It names those that gave no row, which may be gone.
func (s *Snapshot) scan(ctx context.Context, turn chan struct{}, parts []part, sums []Sum) (empty []string, err error) {
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// The scan before may have read the same parts.
	parts, _ = lacking(parts, sums, calendar.Always)
	var names []string
	for rows := uint64(0); len(names) < len(parts) && rows < maxScanRows; {
		next := parts[len(names)]
		names, rows = append(names, next.name), rows+next.rows
	}
	if parts = parts[:len(names)]; len(parts) == 0 {
		return nil, nil
	}

	sums = slices.DeleteFunc(slices.Clone(sums), func(of Sum) bool { return of.key == rowCount.key })
	found, err := sumByHour(ctx, s.tracker.db, s.table, hourlySums{
		tag: "attach/fingerprint", group: schema.PartColumn, where: isOneOf(names), sums: sums,
	})
	if err != nil {
		s.tracker.mutex.Lock()
		defer s.tracker.mutex.Unlock()
		// One of them may read a column that is no longer granted, and must not fail reads that do not.
		clear(s.tracker.wanted)
		return nil, err
	}
	for _, p := range parts {
		if cells := found[p.name]; cells != nil {
			s.store(p, sums, cells)
		} else {
			empty = append(empty, p.name)
		}
	}
	return empty, nil
}

func isOneOf(names []string) sqlast.Expr {
	return sqlast.Op(schema.PartColumn, sqlast.In, sqlast.Bind(clickhouse.Strings(names)))
}

// store keeps what sumByHour found of a part.
func (s *Snapshot) store(p part, sums []Sum, cells [][]mvcc.Cell) {
	for i, of := range sums {
		p.sums.Store(of.key, mvcc.NewTotals(cells[i+1]))
	}
	digest := sha256.Sum256([]byte(s.serverRun + s.tracker.seed + p.key))
	for i, cell := range cells[0] {
		cells[0][i].HashSum = cell.Count * (binary.LittleEndian.Uint64(digest[:]) | 1)
	}
	p.sums.LoadOrStore(rowCount.key, mvcc.NewTotals(cells[0]))
}

// Count scans a window for its rows by hour, for a table whose parts cannot say.
func Count(ctx context.Context, db clickhouse.DB, t *schema.Table, window calendar.Window) (*mvcc.Totals, error) {
	const whole = "all"
	found, err := sumByHour(ctx, db, t, hourlySums{tag: "attach/count", group: sqlast.TypeName(whole), where: t.Time.Within(window)})
	if len(found) == 0 {
		return mvcc.NewTotals(nil), err
	}
	return mvcc.NewTotals(found[whole][0]), nil
}

// hourlySums asks for sums by group and hour.
type hourlySums struct {
	tag          string
	group, where sqlast.Expr
	sums         []Sum
	limits       clickhouse.Settings
}

// sumByHour gives, for each group, the cells of the rows' count and then those of each sum.
func sumByHour(ctx context.Context, db clickhouse.DB, t *schema.Table, asked hourlySums) (map[string][][]mvcc.Cell, error) {
	// intDiv rounds towards zero, so the time is first lifted above it.
	const liftHours, hourSeconds, hour = 1 << 20, 3600, sqlast.Name("_summed_hour")
	lifted := sqlast.Op(t.Row(query.Time), sqlast.Plus, sqlast.Int(liftHours*hourSeconds*1000))
	folds := []sqlast.Expr{sqlast.Fold("count")}
	for _, of := range asked.sums {
		folds = append(folds, sqlast.Fold("sum", of.value))
	}
	statement := sqlast.Render(sqlast.Select{
		Columns:  []sqlast.Expr{asked.group, sqlast.As(sqlast.Call("intDiv", lifted, sqlast.Int(hourSeconds*1000)), hour), sqlast.Call("array", folds...)},
		From:     t.Name(),
		Where:    sqlast.And(asked.where, t.Time.IsSet()),
		GroupBy:  []sqlast.Expr{asked.group, hour},
		Settings: schema.Settings(),
	})
	statement.Tag, statement.Settings = asked.tag, asked.limits

	found := map[string][][]mvcc.Cell{}
	_, err := db.Query(ctx, statement, func(row clickhouse.Row) error {
		var name string
		var liftedHour int64
		var totals []uint64
		if err := row.Scan(&name, &liftedHour, &totals); err != nil {
			return err
		}
		if found[name] == nil {
			found[name] = make([][]mvcc.Cell, len(totals))
		}
		for i, total := range totals {
			found[name][i] = append(found[name][i], mvcc.Cell{Hour: (liftedHour - liftHours) * hourSeconds, Count: totals[0], HashSum: total})
		}
		return nil
	})
	if clickhouse.HasCode(err, clickhouse.AccessDenied) {
		return nil, t.Explain(err)
	} else if err != nil {
		return nil, fmt.Errorf("fingerprint %s: %w", t, err)
	}
	return found, nil
}
