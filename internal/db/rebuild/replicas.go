package rebuild

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// A replicated table is copied on its first replica, which has the journal, into a table
// that is replicated too. So the others fetch the copy while it is made. What differs:
//
//  1. A table's name and settings are each server's own, so those are changed on every replica
//     in turn. ON CLUSTER would need a cluster of just these servers, and could not be fenced.
//  2. Block numbers count in each partition apart, and are given before an insert commits.
//  3. No exchange is atomic across servers, and the new table would not know a repeated
//     insert. So writers must have stopped by then.
//
// The new table has one UUID on all replicas, by which each shows whether it has made the exchange.

// replication is the first two arguments of a replicated engine, as SQL. Any other table has none.
type replication struct{ path, replica string }

const replicatedPrefix = "Replicated"

func (r replication) prefix() string {
	if r.path == "" {
		return ""
	}
	return replicatedPrefix
}

// generationSuffix ends the path of a table that a rebuild has made.
var generationSuffix = regexp.MustCompile(`(?:_rebuild(\d{1,9}))?/?$`)

func cutGeneration(path string) (base string, generation int) {
	suffix := generationSuffix.FindStringSubmatch(path)
	generation, _ = strconv.Atoi(suffix[1]) // The first has no number.
	return strings.TrimSuffix(path, suffix[0]), generation
}

// next is the place of the table's copy. It keeps the path's macros, and is the same on every shard.
func (r replication) next() replication {
	if r.path != "" {
		base, generation := cutGeneration(sqlparse.Unquote(r.path))
		r.path = sqlparse.Quote(fmt.Sprint(base, "_rebuild", generation+1))
	}
	return r
}

// stage is the place of the staging table, since parts move only between tables of one kind.
func (r replication) stage() replication {
	if r.path != "" {
		r.path = sqlparse.Quote(sqlparse.Unquote(r.path) + "_stage")
	}
	return r
}

// sessions has the first replica first.
func (r Rebuilder) sessions() []session {
	all := []session{{r.DB}}
	for _, db := range r.Replicas {
		all = append(all, session{db})
	}
	return all
}

// everywhere does the first replica's work last, so that what it shows as done is done on all.
func (r Rebuilder) everywhere(work func(session) error) error {
	for _, s := range slices.Backward(r.sessions()) {
		if err := work(s); err != nil && len(r.Replicas) > 0 {
			return fmt.Errorf("%v: %w", s.db, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (r Rebuilder) dropEverywhere(ctx context.Context, table string) error {
	return r.everywhere(func(s session) error { return s.drop(ctx, table) })
}

func (r Rebuilder) setEverywhere(ctx context.Context, table string, to setting) error {
	return r.everywhere(func(s session) error { return s.set(ctx, table, to) })
}

const (
	engineSQL  = `SELECT engine FROM system.tables WHERE database = currentDatabase() AND name = {table:String}`
	replicaSQL = `SELECT replica_name, zookeeper_path, arraySort(mapKeys(replica_is_active))
FROM system.replicas WHERE database = currentDatabase() AND table = {table:String} AND NOT is_readonly`
)

// withReplicasInOrder refuses servers that are not exactly the table's replicas. It puts them
// in the order of their names, so that any run finds the journal, however it lists them.
func (r Rebuilder) withReplicasInOrder(ctx context.Context, table string) (Rebuilder, error) {
	var family string
	if err := (session{r.DB}).scan(ctx, statement("describe", engineSQL, ofTable(table)), &family); err != nil || family == "" {
		return r, err
	}
	if !strings.HasPrefix(family, replicatedPrefix) {
		if len(r.Replicas) > 0 {
			return r, refuse("%s is a %s, which is not replicated; give one host", table, family)
		}
		return r, nil
	}
	type replica struct {
		db         clickhouse.DB
		name, path string
	}
	var given []replica
	var wanted []string
	err := r.everywhere(func(s session) error {
		found := replica{db: s.db}
		if err := s.scan(ctx, statement("describe", replicaSQL, ofTable(table)), &found.name, &found.path, &wanted); err != nil {
			return err
		}
		found.path, _ = cutGeneration(uuidPattern.ReplaceAllString(found.path, "{uuid}"))
		switch given = append(given, found); {
		case found.name == "":
			return refuse("this server has no replica of %s, or one that is read-only", table)
		case found.path != given[0].path:
			return refuse("%s is of another shard than on %v; rebuild one shard at a time", table, given[0].db)
		}
		return nil
	})
	if err != nil {
		return r, err
	}
	slices.SortFunc(given, func(a, b replica) int { return cmp.Compare(a.name, b.name) })
	if !slices.EqualFunc(given, wanted, func(found replica, name string) bool { return found.name == name }) {
		return r, refuse("%s has the replicas %s; give the host of each once, as in clickhouse://USER@HOST1,HOST2", table, strings.Join(wanted, ", "))
	}
	r.DB, r.Replicas = given[0].db, nil
	for _, other := range given[1:] {
		r.Replicas = append(r.Replicas, other.db)
	}
	return r, nil
}

// uuidPattern finds what the macro {uuid} puts in a path. It differs between replicas while only some have made the exchange.
var uuidPattern = regexp.MustCompile(`[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}`)

// replications gives each server's place for the table. It refuses replicas that differ in anything else.
func (r Rebuilder) replications(ctx context.Context, source *table) ([]replication, error) {
	places := []replication{source.replication}
	for _, s := range r.sessions()[1:] {
		other, err := s.describe(ctx, source.name)
		if err != nil {
			return nil, err
		}
		places, other.replication = append(places, other.replication), source.replication
		if other.create("") != source.create("") {
			return nil, refuse("%s is defined differently on %v and %v; give them the same settings, and let any ALTER finish", source.name, r.DB, s.db)
		}
	}
	return places, nil
}

// The ways to wait for a replica's queue: for its parts, or for its merges too.
const (
	forParts  = " LIGHTWEIGHT"
	forMerges = ""
)

// sync returns once the server has what the table's other replicas had done when it was called.
func (j *job) sync(ctx context.Context, s session, table, mode string) error {
	if !j.state.Replicated {
		return nil
	}
	for {
		if err := s.exec(ctx, "sync", "SYSTEM SYNC REPLICA "+sqlparse.QuoteName(table)+mode); !clickhouse.HasCode(err, clickhouse.TimeoutExceeded) {
			return err
		}
	}
}

func (j *job) syncEverywhere(ctx context.Context, table string) error {
	return j.everywhere(func(s session) error { return j.sync(ctx, s, table, forParts) })
}

func (j *job) syncedParts(ctx context.Context, table string) (parts, error) {
	if err := j.sync(ctx, j.session, table, forParts); err != nil {
		return nil, err
	}
	return j.parts(ctx, table)
}

// settle returns once the first replica has every block that had its number when it was called.
func (j *job) settle(ctx context.Context, table string) error {
	if !j.state.Replicated {
		return nil
	}
	err := j.everywhere(func(s session) error {
		inFlight, err := s.insertsInFlight(ctx)
		if err != nil {
			return err
		}
		return s.awaitNone(ctx, stillRunning(inFlight))
	})
	if err != nil {
		return err
	}
	return j.sync(ctx, j.session, table, forParts)
}
