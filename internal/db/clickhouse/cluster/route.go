package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// route is the replicas that this process reads and writes for now.
//
// A Distributed table cannot be told which replica to read. The coordinator takes its own rows for its own
// shard. For the others it prefers one position in their lists, and a filter fails the read on any other replica.
type route struct {
	// replicas has one for each shard.
	replicas    []*replica
	coordinator *replica
	// offset is that position, or -1 if no shard needs one.
	offset    int
	failovers uint64
}

const (
	// offsets gives every combination of positions in shards of up to six replicas.
	offsets = 60
	// attempts bounds the routes that one statement tries.
	attempts = 3
	// avoidedFor is how long a replica that has refused a write is passed over.
	avoidedFor = time.Minute

	// hostTable has a column that is named for its host's address, and there is no strayTable.
	hostTable  = "host"
	strayTable = "griddle_did_not_choose_this_replica"
)

var errNoRoute = fmt.Errorf("%w: a shard has no replica that is known to be up to date", clickhouse.ErrUnreachable)

func (db *DB) route(ctx context.Context) (via route, err error) {
	called, found := time.Now(), false
	err = db.await(ctx, errNoRoute, func() bool {
		for _, s := range db.shards {
			if !slices.ContainsFunc(s.replicas, (*replica).answering) {
				return true
			}
		}
		if via, found = db.choose(called, true); !found {
			via, found = db.choose(called, false)
		}
		if found {
			if db.lastRoute != nil && !slices.Equal(db.lastRoute, via.replicas) {
				db.failovers++
			}
			db.lastRoute, via.failovers = via.replicas, db.failovers
		}
		return found
	})
	if err == nil && !found {
		err = errNoRoute
	}
	return via, err
}

// choose gives the same route for as long as the replicas' state is the same. It prefers the
// DSN's host, which may have attached tables that the others lack.
func (db *DB) choose(called time.Time, writable bool) (via route, found bool) {
	usable := func(r *replica) bool {
		return r.answering() && r.shard.viewAt(called).inSync(r) && (r.report.writable && called.Sub(r.refusedAt) > avoidedFor || !writable)
	}
	var own *replica
	for _, r := range db.home.replicas {
		if usable(r) && r.readsItself && (own == nil || r.isHome) {
			own = r
		}
	}
	for offset := range offsets {
		via = route{offset: -1}
		for _, s := range db.shards {
			r := s.replicas[offset%len(s.replicas)]
			if s == db.home && own != nil {
				r = own
			} else if s.replicated() {
				via.offset = offset
			}
			if usable(r) {
				via.replicas = append(via.replicas, r)
			}
		}
		if len(via.replicas) == len(db.shards) {
			via.coordinator = via.replicas[db.home.position]
			return via, true
		}
	}
	return route{}, false
}

// rerouting runs work, and after an outage runs it again on a new route if it says that this is safe.
func (db *DB) rerouting(ctx context.Context, work func(route) (repeatable bool, err error)) error {
	for attempt := 1; ; attempt++ {
		via, err := db.route(ctx)
		if err != nil {
			return err
		}
		repeatable, err := work(via)
		if !repeatable || attempt == attempts || !db.replicated() || clickhouse.Outage(err) == "" || db.awaitNews(ctx, via.replicas) != nil {
			return err
		}
	}
}

// pinned makes a statement read the route's replicas or fail.
func (db *DB) pinned(via route, s clickhouse.Statement) clickhouse.Statement {
	if via.offset < 0 {
		return s
	}
	local := sqlparse.Quote(db.localName())
	var isChosen, filters []string
	for _, r := range via.replicas {
		isChosen = append(isChosen, fmt.Sprintf("hasColumnInTable(%s, '%s', %s)", local, hostTable, sqlparse.Quote(r.address)))
	}
	// Each host works this out before it plans, so it costs no projection. Unlike throwIf, it also fails where there is no row to read.
	guard := fmt.Sprintf("NOT hasColumnInTable(%s, if(%s, '%s', '%s'), 'none')", local, strings.Join(isChosen, " OR "), hostTable, strayTable)
	for _, table := range tablesRead(s) {
		filters = append(filters, sqlparse.Quote(db.localName()+"."+table)+":"+sqlparse.Quote(guard))
	}
	s.Settings = s.Settings.With(clickhouse.Settings{
		"load_balancing":              "first_or_random",
		"load_balancing_first_offset": strconv.Itoa(via.offset),
		// A replica's old errors must not move it down the list.
		"distributed_replica_max_ignored_errors": "1000000000",
		"use_hedged_requests":                    "0",
		"additional_table_filters":               "{" + strings.Join(filters, ",") + "}",
	})
	return s
}

// tablesRead lists the names after FROM and JOIN. Some may be no table's.
func tablesRead(s clickhouse.Statement) (tables []string) {
	for token := range sqlparse.Tokens(s.SQL) {
		if strings.EqualFold(token.Text, "FROM") || strings.EqualFold(token.Text, "JOIN") {
			target := sqlparse.TargetOf(clickhouse.Statement{SQL: s.SQL[token.Start:], Params: s.Params}, token.Text)
			if target.Table != "" && !slices.Contains(tables, target.Table) {
				tables = append(tables, target.Table)
			}
		}
	}
	return tables
}

// strayed turns the failure of pinned's filter into an outage.
func strayed(err error) error {
	if failure, ok := errors.AsType[*clickhouse.Error](err); ok && failure.Code == clickhouse.UnknownTable && strings.Contains(failure.Message, strayTable) {
		return fmt.Errorf("%w: a read went to another replica than the chosen one; check that the hosts reach each other, and that the cluster gives them no priorities", clickhouse.ErrUnreachable)
	}
	return err
}
