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

// complete gives a snapshot in which every part has its baseSums: the given one if it
// can, else a later one. met reports whether the need is too.
func (tr *Tracker) complete(ctx context.Context, t *schema.Table, s *Snapshot, need Need) (_ *Snapshot, met bool, err error) {
	for listings := 0; listings < maxListings; {
		if s.Opaque != "" {
			return s, false, nil
		}

		sums, turn := baseSums(t), tr.foreground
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
		} else if need.Hurried {
			return s, false, nil
		}
		missed, err := s.scan(ctx, turn, parts, sums)
		if err != nil {
			return nil, false, err
		}
		if len(missed.empty) == 0 && !missed.host {
			continue
		}
		later, err := tr.list(ctx, t, false)
		if err != nil {
			return nil, false, err
		}
		if listings++; !later.markEmpty(missed.empty) || missed.host {
			s = later
		}
	}
	return nil, false, fmt.Errorf("fingerprint %s: its parts are merged faster than they can be read", t)
}

// markEmpty takes parts that gave an earlier scan no row. One that is still here was there all along,
// so its rows are all deleted or filtered out. It reports whether that is so of every one.
func (s *Snapshot) markEmpty(parts []part) (all bool) {
	present := make(map[string]part, len(s.parts))
	for _, p := range s.parts {
		present[p.id()+p.key] = p
	}
	all = true
	for _, p := range parts {
		same, still := present[p.id()+p.key]
		if all = all && still; still {
			p.sums.Store(rowCount.key, noRows)
			same.sums.Store(rowCount.key, noRows)
		}
	}
	return all
}

// lacking lists the parts with rows in the window that lack one of the sums. Of those that read alike, it lists one.
func lacking(all []part, sums []Sum, window calendar.Window) (parts []part, rows uint64) {
	from, to := HoursOf(window)
	listed := map[string]bool{}
	for _, p := range all {
		if slices.ContainsFunc(sums, func(of Sum) bool { return p.totals(of) == nil }) && p.touches(from, to) && !listed[p.key] {
			parts, rows, listed[p.key] = append(parts, p), rows+p.rows, true
		}
	}
	return parts, rows
}

// missed is what a scan did not find.
type missed struct {
	// empty are the parts that gave no row, which may be gone.
	empty []part
	// host is set if one with parts to read did not answer.
	host bool
}

// scan reads some of the parts and stores their sums.
func (s *Snapshot) scan(ctx context.Context, turn chan struct{}, parts []part, sums []Sum) (left missed, err error) {
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return left, ctx.Err()
	}
	// The scan before may have read the same parts.
	parts, _ = lacking(parts, sums, calendar.Always)
	var names, ids []string
	for rows := uint64(0); len(names) < len(parts) && rows < maxScanRows; {
		next := parts[len(names)]
		names, ids, rows = append(names, next.name), append(ids, next.id()), rows+next.rows
	}
	if parts = parts[:len(names)]; len(parts) == 0 {
		return left, nil
	}

	storage, where := s.table.Storage, isOneOf(names)
	if storage.Cluster != "" {
		id := sqlast.Call("concat", storage.HostSQL(), sqlast.TypeName("/"), schema.PartColumn)
		where = sqlast.And(where, sqlast.Op(id, sqlast.In, sqlast.Bind(clickhouse.Strings(ids))))
	}
	sums = slices.DeleteFunc(slices.Clone(sums), func(of Sum) bool { return of.key == rowCount.key })
	found, err := sumByHour(ctx, s.tracker.db, s.table, hourlySums{tag: "attach/fingerprint", byPart: true, where: where, sums: sums})
	if err != nil {
		s.tracker.mutex.Lock()
		defer s.tracker.mutex.Unlock()
		// One of them may read a column that is no longer granted, and must not fail reads that do not.
		clear(s.tracker.wanted)
		return left, err
	}
	for _, p := range parts {
		_, answered := found[partID(p.host, "")]
		switch cells := found[p.id()]; {
		case cells != nil:
			s.store(p, sums, cells)
		case answered || storage.Cluster == "":
			left.empty = append(left.empty, p)
		default:
			left.host = true
		}
	}
	return left, nil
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
