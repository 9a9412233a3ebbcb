package attach

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/griddlehq/griddle/internal/calendar"
	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/sqlast"
)

// tally is a number that each row has, to be summed by part and hour.
type tally struct {
	key string
	// value is a UInt64.
	value sqlast.Expr
}

// census is the tally that every part has. It reads the time alone: a row's number is a hash of its part's key.
var census = tally{}

func tallyOf(value sqlast.Expr) tally { return tally{sqlast.Identity(value), value} }

// content hashes all that a query reads of a row.
func (t *table) content(q *query.Query) tally {
	if t.merging {
		return census
	}
	return tallyOf(t.hash(fieldsOf(q)))
}

func (t *table) hash(fields []query.Field) sqlast.Expr {
	var values []sqlast.Expr
	for _, of := range fields {
		found := t.fieldOf(of)
		value := found.value
		if found.unchecked != nil {
			// A survey reads whole parts, and must not fail on a row that the query leaves out.
			value = found.unchecked
		}
		if of.Nullable {
			// What lies under a null is arbitrary.
			values = append(values, sqlast.Call("isNull", value))
			value = sqlast.Call("ifNull", value, sqlast.Call("defaultValueOfArgumentType", sqlast.Call("assumeNotNull", value)))
		}
		values = append(values, value)
	}
	return sqlast.Call("cityHash64", values...)
}

const (
	// quickRows is how many rows a read will always wait to have surveyed. It also waits for a share of its window's.
	quickRows  = 1_000_000
	quickShare = 4
	// maxSurveyRows ends a statement's list of parts, so that a long survey keeps its progress.
	maxSurveyRows = 50_000_000
	// maxListings bounds how often parts may be merged away between their listing and their survey.
	maxListings = 20
)

var errRestless = errors.New("its parts are merged faster than they can be read")

// need is the tallies that a state should have for a window.
type need struct {
	tallies []tally
	window  calendar.Window
	patient bool
	// awaited means that a user waits for the listing.
	awaited bool
}

// ready gives a state in which every part has its census: the given one if it
// can, else a later one. met reports whether the need is too.
func (l *ledger) ready(ctx context.Context, t *table, s *state, wanted need) (_ *state, met bool, err error) {
	var silent []string
	for listings := 0; listings < maxListings; {
		if s == nil {
			keepGlance := func(*state) {}
			if wanted.awaited && listings == 0 {
				keepGlance = l.glance(ctx, t)
			}
			if s, err = l.look(ctx, t); err != nil {
				return nil, false, err
			}
			keepGlance(s)
			listings++
			for _, p := range s.parts {
				// It was there all along, so its rows are all deleted, or hidden by a row policy.
				if s.opaque == "" && slices.Contains(silent, p.name) {
					p.digests.Store(census.key, newDigest(nil))
				}
			}
		}
		if s.opaque != "" {
			return s, false, nil
		}

		tallies, lane := []tally{census}, l.foreground
		parts, rows := lacking(s.parts, tallies, calendar.Always)
		if len(parts) == 0 {
			tallies = wanted.tallies
			if parts, rows = lacking(s.parts, tallies, wanted.window); len(parts) == 0 {
				return s, true, nil
			}
			if inWindow, _ := s.total(census, wanted.window); !wanted.patient && rows > max(quickRows, inWindow.rows/quickShare) {
				return s, false, nil
			} else if wanted.patient && rows > quickRows {
				lane = l.background
			}
		} else if rows <= quickRows {
			tallies = append(tallies, l.likely()...)
		}
		if silent, err = l.survey(ctx, t, s.life, lane, parts, tallies); err != nil {
			return nil, false, err
		}
		if len(silent) > 0 {
			s = nil
		}
	}
	return nil, false, fmt.Errorf("survey %s: %w", t, errRestless)
}

// lacking lists the parts with rows in the window that lack one of the tallies.
func lacking(all []part, tallies []tally, window calendar.Window) (parts []part, rows uint64) {
	span := touchedBy(window)
	for _, p := range all {
		if p.touches(span) && slices.ContainsFunc(tallies, func(of tally) bool { return p.digest(of) == nil }) {
			parts, rows = append(parts, p), rows+p.rows
		}
	}
	return parts, rows
}

// survey reads some of the parts and stores their digests. It names those that gave no row, which may be gone.
func (l *ledger) survey(ctx context.Context, t *table, life string, lane chan struct{}, parts []part, tallies []tally) (silent []string, err error) {
	select {
	case lane <- struct{}{}:
		defer func() { <-lane }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// Whoever had the lane may have read the same parts.
	parts, _ = lacking(parts, tallies, calendar.Always)
	var partNames []string
	for rows := uint64(0); len(partNames) < len(parts) && rows < maxSurveyRows; {
		next := parts[len(partNames)]
		partNames, rows = append(partNames, next.name), rows+next.rows
	}
	if parts = parts[:len(partNames)]; len(parts) == 0 {
		return nil, nil
	}

	tallies = slices.DeleteFunc(slices.Clone(tallies), func(of tally) bool { return of.key == census.key })
	found, err := t.sumByHour(ctx, l.db, hourlySums{
		tag: "attach/survey", group: partColumn, where: sqlast.Op(partColumn, sqlast.In, sqlast.Bind(clickhouse.Strings(partNames))), tallies: tallies,
	})
	if err != nil {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		// One of them may read a column that is no longer granted, and must not fail reads that do not.
		clear(l.wanted)
		return nil, err
	}
	for _, p := range parts {
		if cells := found[p.name]; cells != nil {
			l.store(p, life, tallies, cells)
		} else {
			silent = append(silent, p.name)
		}
	}
	return silent, nil
}

// store keeps what sumByHour found of a part.
func (l *ledger) store(p part, life string, tallies []tally, cells []map[int64]cell) {
	for i, of := range tallies {
		p.digests.Store(of.key, newDigest(cells[i+1]))
	}
	sum := sha256.Sum256([]byte(life + l.stamp + p.key))
	hash := binary.LittleEndian.Uint64(sum[:]) | 1
	for hour, counted := range cells[0] {
		cells[0][hour] = cell{counted.rows, counted.rows * hash}
	}
	p.digests.LoadOrStore(census.key, newDigest(cells[0]))
}

const partColumn = sqlast.Name("_part")

// hourlySums asks for tallies by group and hour.
type hourlySums struct {
	tag          string
	group, where sqlast.Expr
	tallies      []tally
	limits       clickhouse.Settings
}

// sumByHour gives, for each group, the cells of the rows' count and then those of each tally.
func (t *table) sumByHour(ctx context.Context, db clickhouse.DB, asked hourlySums) (map[string][]map[int64]cell, error) {
	// intDiv rounds towards zero, so the time is first lifted above it.
	const liftHours, hour = 1 << 20, sqlast.Name("_surveyed_hour")
	lifted := sqlast.Op(t.row(query.Time), sqlast.Plus, sqlast.Int(liftHours*hourMillis))
	sums := []sqlast.Expr{sqlast.Fold("count")}
	for _, of := range asked.tallies {
		sums = append(sums, sqlast.Fold("sum", of.value))
	}
	statement := sqlast.Render(sqlast.Select{
		Columns:  []sqlast.Expr{asked.group, sqlast.As(sqlast.Call("intDiv", lifted, sqlast.Int(hourMillis)), hour), sqlast.Call("array", sums...)},
		From:     t.name(),
		Where:    sqlast.And(asked.where, t.clock.isSet()),
		GroupBy:  []sqlast.Expr{asked.group, hour},
		Settings: t.settings(),
	})
	statement.Tag, statement.Settings = asked.tag, asked.limits

	found := map[string][]map[int64]cell{}
	_, err := db.Query(ctx, statement, func(row clickhouse.Row) error {
		var name string
		var liftedHour int64
		var totals []uint64
		if err := row.Scan(&name, &liftedHour, &totals); err != nil {
			return err
		}
		for i, total := range totals {
			if len(found[name]) == i {
				found[name] = append(found[name], map[int64]cell{})
			}
			found[name][i][liftedHour-liftHours] = cell{totals[0], total}
		}
		return nil
	})
	if clickhouse.HasCode(err, clickhouse.AccessDenied) {
		return nil, t.worded(err)
	} else if err != nil {
		return nil, fmt.Errorf("survey %s: %w", t, err)
	}
	return found, nil
}
