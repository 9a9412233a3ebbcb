package doctor

import (
	"cmp"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// canBeRebuilt is false for a refreshable view's own table, which each refresh makes anew.
func (t *table) canBeRebuilt() bool { return t.owner == nil || t.feed != nil }

// rebuildable is the table itself. For a materialized view's own, which can be neither
// altered nor rebuilt, it is an ordinary table, with the fix that puts that in its place.
func (e *exam) rebuildable(t *table) (*table, fix) {
	if t.owner == nil {
		return t, fix{}
	}
	own, view, feed := *t, t.owner, t.feed.Copy()
	own.label, own.owner, own.fronts = suffixed(view, "_rows"), nil, nil
	sqlparse.Masks{}.HideSecrets(feed)
	return &own, statements(`A materialized view's own table cannot be rebuilt, so first give the view an ordinary one, with the same TTL and settings.
Stop the writers of its source until the view is made again, and drop the old view once you have checked the new.`,
		t.createLike(own.label, view, nil, nil),
		sqlparse.Build("INSERT INTO %s SELECT * FROM %s", own.label, view),
		sqlparse.Build("RENAME TABLE %s TO %s", view, t.onCluster(suffixed(view, "_old"))),
		sqlparse.Build("CREATE MATERIALIZED VIEW %s TO %s AS %s", t.onCluster(view), own.label, feed.Tight()))
}

// rebuilt adds to f the copying of a table into a new partition key or engine. The other is nil.
func (e *exam) rebuilt(f fix, t *table, partitionKey, engine *node) fix {
	if t.enginePrefix == "Shared" {
		return copiedByHand(f, t, partitionKey, engine)
	}
	arguments := []string{"griddle", "rebuild", t.label.String()}
	if partitionKey != nil {
		arguments = append(arguments, "--partition-by", partitionKey.SQL())
	} else {
		arguments = append(arguments, "--engine", engine.SQL(), "--allow-regroup") // Another version is meant to pick other rows.
	}
	if t.enginePrefix != "" || partitionKey != nil && t.version() == nil {
		f, arguments = f.then("Stop the table's writers before the rebuild verifies its copy."), append(arguments, "--writers-stopped")
	}
	if t.enginePrefix != "" || t.cluster != nil {
		f = f.then("Rebuild each shard in turn, with the hosts of all its replicas in the DSN.")
	}
	if e.dsn != "" {
		arguments = append(arguments, "--clickhouse", e.dsn)
	}
	f.command = strings.Join(mapped(arguments, ShellWord), " ")
	return f
}

func copiedByHand(f fix, t *table, partitionKey, engine *node) fix {
	next := suffixed(t.label, "_next")
	return f.then(`griddle rebuild does not take a SharedMergeTree. Stop its writers, and copy it.
Give the new table the old one's primary key, sampling key, TTL and settings too.`,
		t.createLike(next, t.label, partitionKey, engine),
		sqlparse.Build("INSERT INTO %s SELECT * FROM %s", next, t.label),
		sqlparse.Build("EXCHANGE TABLES %s AND %s", t.label, t.onCluster(next)))
}

// createLike makes a table with model's columns. A partition key or an engine that is nil is t's own.
func (t *table) createLike(name, model, partitionKey, engine *node) *node {
	return sqlparse.Build("CREATE TABLE %s AS %s ENGINE = %s PARTITION BY %s ORDER BY %s", t.onCluster(name), model,
		cmp.Or(engine, t.engineWith(t.engineArgs...)), cmp.Or(partitionKey, sqlparse.Tuple(t.partitionKey...)), sqlparse.Tuple(t.sortKey...))
}

func suffixed(name *node, suffix string) *node {
	return sqlparse.Named(append(slices.Clone(name.Path[:len(name.Path)-1]), name.Name+suffix)...)
}
