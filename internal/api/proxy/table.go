package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/base/memo"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/model/rewrite"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/store/attach/parts"
	"github.com/griddlehq/griddle/internal/store/attach/schema"
)

const (
	maxTables = 1000
	// describedFor is how long what the server has said stands as a reason to pass a statement through.
	describedFor = time.Minute
)

// tableKey keeps a table apart by who reads it, as that decides which of its rows and columns there are.
type tableKey struct{ user, roles, zone, database, name string }

func (a *ask) tableKey() tableKey {
	return tableKey{a.state.user, a.state.roles, a.state.zone.String(), cmp.Or(a.statement.Database, a.state.database), a.statement.Table}
}

// table is its columns at one time.
type table struct {
	types  map[string]string
	readAt time.Time
	// followed has a *followed by the name of each time column. It outlasts the rest.
	followed *sync.Map
}

func newTables() memo.Cache[tableKey, *table] {
	return otter.Must(&otter.Options[tableKey, *table]{MaximumSize: maxTables, ExpiryCalculator: otter.ExpiryAccessing[tableKey, *table](26 * time.Hour)})
}

func (t *table) isOld() bool { return time.Since(t.readAt) > describedFor }

func (p *Proxy) readTable(ctx context.Context, key tableKey) (*table, error) {
	types, err := schema.ColumnTypes(ctx, asCaller{}, key.database, key.name)
	if err != nil {
		return nil, err
	}
	read := &table{types: types, readAt: time.Now(), followed: new(sync.Map)}
	if before, known := p.tables.GetIfPresent(key); known {
		read.followed = before.followed
	}
	p.tables.Set(key, read)
	return read, nil
}

// followed is a table's definition, and the changes to its rows by one time column.
type followed struct {
	*schema.Table
	*changes
	// columns is the table that it was described with.
	columns *table
}

// changes last for as long as the table keeps its version.
type changes struct {
	version string
	tracker *parts.Tracker

	mutex sync.Mutex
	// hashed are the sets of columns that parts have been hashed by.
	hashed [][]string
	// extent is that of the last snapshot.
	extent calendar.Window
}

func (a *ask) followed() *followed {
	found, _ := a.table.followed.Load(a.aggregate.Time())
	known, _ := found.(*followed)
	return known
}

// follow describes the table, unless that has been done since its columns were read.
func (a *ask) follow(ctx context.Context) (*followed, error) {
	before, key := a.followed(), a.tableKey()
	if before != nil && before.columns == a.table {
		return before, nil
	}
	t, err := schema.Describe(ctx, asCaller{}, schema.Spec{Database: key.database, Table: key.name, Time: a.aggregate.Time(), Proxied: true}, a.state.zone)
	if errors.As(err, new(*query.Invalid)) {
		return nil, reasonTable
	} else if err != nil {
		return nil, err
	}
	now := &followed{Table: t, columns: a.table}
	if version := fmt.Sprint(t.Version, t.Versioning, t.Definitions); before != nil && before.version == version {
		now.changes = before.changes
	} else {
		now.changes = &changes{version: version, tracker: parts.NewTracker(asCaller{}, version)}
	}
	a.table.followed.Store(a.aggregate.Time(), now)
	return now, nil
}

// watched is a state of a table, with the fingerprints of what one shape reads.
type watched struct {
	*parts.Snapshot
	table *followed
	sum   parts.Sum
	final bool
}

// watch lists the table's parts. awaited means that a user waits.
func (f *followed) watch(ctx context.Context, aggregate *rewrite.Aggregate, awaited bool) (watched, error) {
	switch {
	case f.Opaque != "":
		return watched{}, rewrite.Reason(f.Opaque)
	case aggregate.Final && f.VersionsMove():
		return watched{}, rewrite.Reason(source.VersionsMove)
	case slices.ContainsFunc(slices.Collect(maps.Values(aggregate.Reads())), func(column string) bool { return !f.IsStored(column) }):
		return watched{}, rewrite.Reason(source.ComputedOnRead)
	}
	snapshot, err := f.snapshot(ctx, awaited)
	if snapshot == nil {
		return watched{}, cmp.Or[error](err, rewrite.Reason(source.NotSurveyed))
	}
	w := watched{Snapshot: snapshot, table: f, sum: parts.Versions, final: aggregate.Final}
	if err := w.unusable(); err != nil {
		return watched{}, err
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.extent = snapshot.Extent(); !w.final {
		w.sum = f.content(aggregate.Reads())
	}
	return w, nil
}

func (f *followed) snapshot(ctx context.Context, awaited bool) (*parts.Snapshot, error) {
	if awaited {
		return f.tracker.QuickSnapshot(ctx, f.Table)
	}
	return f.tracker.Snapshot(ctx, f.Table, false)
}

func (w watched) unusable() error {
	switch {
	case w.Opaque != "":
		return rewrite.Reason(w.Opaque)
	case w.Behind > 0 || w.PassedOver:
		// The caller's settings decide which replica a scan goes to.
		return rewrite.Reason(source.ReplicaBehind)
	}
	return nil
}

// hashesWhole matches the types whose hash tells all that they hold.
var hashesWhole = regexp.MustCompile(`^(\W|\d|LowCardinality|Array|Map|(Fixed)?String|U?Int|Float|Decimal|Bool|Date(Time)?|UUID|IPv)+$`)

// content is a sum that changes with those columns. Each new sum reads the whole window, so the first that has them all is used.
func (f *followed) content(reads map[string]string) parts.Sum {
	var wanted []string
	for _, column := range slices.Sorted(maps.Keys(reads)) {
		if root := reads[column]; column != sqlparse.Identifier(root) || root != f.Spec.Time && !hashesWhole.MatchString(f.columns.types[root]) {
			column = "toString(tuple(" + column + "))"
		} else if root == f.Spec.Time && f.Time.Nullable {
			column = "assumeNotNull(" + column + ")"
		}
		wanted = append(wanted, column)
	}
	at := slices.IndexFunc(f.hashed, func(columns []string) bool {
		return !slices.ContainsFunc(wanted, func(column string) bool { return !slices.Contains(columns, column) })
	})
	if at < 0 {
		at, f.hashed = len(f.hashed), append(f.hashed, wanted)
	}
	return parts.SumOf(sqlast.Verbatim("cityHash64(" + strings.Join(f.hashed[at], ", ") + ")"))
}

// over gets the fingerprints of a window ready. Unless it is patient, it does not wait for much to be read.
func (w watched) over(ctx context.Context, window calendar.Window, patient bool) (watched, error) {
	snapshot, met, err := w.With(ctx, parts.Need{Sums: []parts.Sum{w.sum}, Window: w.bearingOn(window), Patient: patient, Hurried: !patient})
	if err != nil {
		// A grant on one of the columns that were hashed together may have gone.
		w.table.mutex.Lock()
		defer w.table.mutex.Unlock()
		if ctx.Err() == nil {
			w.table.hashed = nil
		}
		return w, err
	}
	if w.Snapshot = snapshot; w.unusable() == nil && !met {
		return w, rewrite.Reason(source.NotSurveyed)
	}
	return w, w.unusable()
}

func (w watched) bearingOn(window calendar.Window) calendar.Window {
	if w.final {
		return w.table.BearingOn(window)
	}
	return window
}

// fingerprint is not known where replicas differ.
func (w watched) fingerprint(window calendar.Window) (_ uint64, known bool) {
	rows, total, known := w.Total(w.sum, w.bearingOn(window))
	return total + rows, known
}

// sameAs reports whether a window's rows are those of an earlier state, and have been all along.
func (w watched) sameAs(earlier watched, window calendar.Window) bool {
	before, knownBefore := earlier.fingerprint(window)
	now, known := w.fingerprint(window)
	return knownBefore && known && before == now && w.DescendsFrom(earlier.Snapshot, w.bearingOn(window))
}

// where picks the rows of some windows.
func (w watched) where(windows []calendar.Window) string {
	return sqlast.Constants(w.table.Where(windows, nil, w.Known(windows), w.final))
}

// millis is a row's time.
func (w watched) millis() string { return sqlast.Constants(w.table.Row(query.Time)) }
