package attach

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/griddlehq/griddle/internal/calendar"
	"github.com/griddlehq/griddle/internal/clickhouse"
)

// ledger follows a table that others write to, from its parts.
//
// The invariant: the fingerprint of a window, for a query, is a function of the
// values that the query reads from the rows in the window's hours, and of nothing
// else. It is the sum of one 64-bit hash for each row. So it changes with any
// insert, delete, mutation, expiry or swap that the query could notice, none of
// which needs a case of its own, and with no merge and no write to another hour.
//
// Why it can be had without reading the table at each request:
//
//  1. A listing gives the active parts at one instant after the request began,
//     so they hold every acknowledged write.
//  2. What a part's key stands for never changes. Its digest, the sums by hour, is
//     therefore surveyed once, and a request reads only parts that are new.
//  3. Sums add. A window's is that of its parts', however merges have cut them.
//  4. A part that covers exactly the blocks of known parts, has as many rows as
//     they, and is no further mutated, is their rows: a merge can only drop rows,
//     unless a TTL rewrites them. It inherits their digests unread.
//
// The obvious design, a fingerprint of rows, block numbers and data versions
// alone, fails at a merge that takes in blocks which were never listed. That can
// hide a dropped part, an expiry or a DEDUPLICATE behind as many new rows, so one
// must guess, or dirty all the part's hours, which is a month every few minutes.
//
// A scan runs after the listing, and may see more. What it finds is kept only if
// a later listing has the same fingerprint and descends from the first, which
// rules out a partition that was dropped and filled again meanwhile.
//
// In a replacing table, the same rows in another order leave other winners, so a
// row's hash is that of the part in which it was first seen. Equal fingerprints
// then mean the same parts, and the window is widened to every hour that can hold
// another version of its rows. A merge that step 4 does not cover dirties its hours.
//
// What it takes on trust: that hashes do not collide; that a change is not made
// and undone between two listings, as by dropping the part just inserted; and, in
// step 4, that no part commits out of order while as many rows are dropped.
type ledger struct {
	db clickhouse.DB
	// stamp is that of the table's definition. Another needs another ledger.
	stamp string
	// A user's survey does not wait for one in the background.
	foreground, background chan struct{}

	mutex  sync.Mutex
	latest listing
	// life tells apart parts that are known only by name, as a server that restarts can use a name again.
	life string
	// lastInsert is when a listing last had a newly inserted part.
	lastInsert time.Time
	wanted     map[string]wantedTally
}

type wantedTally struct {
	tally
	at time.Time
}

const (
	// maxTallies bounds the digests of one part.
	maxTallies = 200
	// New parts are surveyed in one statement for this many of the tallies that were wanted this lately.
	maxLikelyTallies = 8
	likelyFor        = 5 * time.Minute
	// clockSlack is by how many seconds two readings of one server's start can differ.
	clockSlack = 2
)

func newLedger(db clickhouse.DB, stamp string) *ledger {
	return &ledger{db: db, stamp: stamp, foreground: make(chan struct{}, 1), background: make(chan struct{}, 1), wanted: map[string]wantedTally{}}
}

// state is a listing whose parts carry what is known of them.
type state struct {
	listing
	life string
}

// look lists the table's parts.
func (l *ledger) look(ctx context.Context, t *table) (*state, error) {
	listed, err := t.list(ctx, l.db)
	if err != nil || listed.opaque != "" {
		return &state{listing: listed}, err
	}

	l.mutex.Lock()
	defer l.mutex.Unlock()
	if drift := listed.serverStart - l.latest.serverStart; !t.seesParts && max(drift, -drift) > clockSlack {
		l.latest, l.life = listing{}, rand.Text()
	}
	known := make(map[string]*sync.Map, len(l.latest.parts))
	for _, p := range l.latest.parts {
		known[p.key] = p.digests
	}
	for i := range listed.parts {
		p := &listed.parts[i]
		if p.digests = known[p.key]; p.digests == nil {
			p.digests = new(sync.Map)
			if len(known) > 0 && strings.HasSuffix(p.name, insertedSuffix) {
				l.lastInsert = listed.asOf
			}
			if !t.rewrites {
				inherit(*p, l.latest.parts)
			}
		}
	}
	if listed.asOf.After(l.latest.asOf) {
		l.latest = listed
	}
	return &state{listed, l.life}, nil
}

// inherit is step 4.
func inherit(merged part, known []part) {
	var sources []part
	var rows uint64
	var hasFirst, hasLast bool
	for _, p := range known {
		if !merged.covers(p) {
			continue
		}
		if !merged.descendsFrom(p) || p.patches != "" {
			return
		}
		sources, rows = append(sources, p), rows+p.rows
		hasFirst, hasLast = hasFirst || p.first == merged.first, hasLast || p.last == merged.last
	}
	if !hasFirst || !hasLast || rows != merged.rows {
		return
	}
	for key := range sources[0].digests.Range {
		digests := make([]*digest, len(sources))
		for i, p := range sources {
			digests[i] = p.digest(tally{key: key.(string)})
		}
		if !slices.Contains(digests, nil) {
			merged.digests.Store(key, combine(digests))
		}
	}
}

// want notes that reads need these tallies, and forgets the one least lately wanted if there are too many.
func (l *ledger) want(tallies []tally) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, each := range tallies {
		l.wanted[each.key] = wantedTally{each, time.Now()}
	}
	for len(l.wanted) > maxTallies {
		oldest := slices.MinFunc(slices.Collect(maps.Values(l.wanted)), func(a, b wantedTally) int { return a.at.Compare(b.at) })
		delete(l.wanted, oldest.key)
		for _, p := range l.latest.parts {
			p.digests.Delete(oldest.key)
		}
	}
}

// likely lists the tallies that reads are about to want.
func (l *ledger) likely() (tallies []tally) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, each := range slices.SortedFunc(maps.Values(l.wanted), func(a, b wantedTally) int { return b.at.Compare(a.at) }) {
		if len(tallies) < maxLikelyTallies && time.Since(each.at) < likelyFor {
			tallies = append(tallies, each.tally)
		}
	}
	return tallies
}

// total adds up a tally over a window's hours. It is false if a part there has not been surveyed for it.
func (s *state) total(of tally, window calendar.Window) (total cell, known bool) {
	span := touchedBy(window)
	for _, p := range s.parts {
		if d := p.digest(of); d != nil {
			total = total.plus(d.total(span))
		} else if p.touches(span) {
			return cell{}, false
		}
	}
	return total, true
}

func (p part) touches(span hourSpan) bool {
	counted := p.digest(census)
	return counted == nil || counted.total(span).rows > 0
}

// descendsFrom reports whether every part that had rows in the window is still there, or has only been merged.
func (s *state) descendsFrom(earlier *state, window calendar.Window) bool {
	span, present := touchedBy(window), make(map[string]bool, len(s.parts))
	for _, p := range s.parts {
		present[p.name+p.patches] = true
	}
	return s.life == earlier.life && !slices.ContainsFunc(earlier.parts, func(older part) bool {
		return !present[older.name+older.patches] && older.touches(span) &&
			!slices.ContainsFunc(s.parts, func(p part) bool { return p.descendsFrom(older) })
	})
}
