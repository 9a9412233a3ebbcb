package cluster

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// relayBytes is how many bytes of rows are gathered for a shard before they are sent.
const relayBytes = 16 << 20

// insertSelect fills a local table itself. Unless the cluster sets internal_replication,
// a Distributed table would give the rows to every replica, and each would pass them on to the others.
func (db *DB) insertSelect(ctx context.Context, s clickhouse.Statement, target sqlparse.Target) error {
	shard := db.shards[db.slots[0]]
	if shard != db.home || len(db.shards) > 1 && keyOf(target.Table).column != "" {
		return db.relay(ctx, s, target)
	}
	s.SQL = "INSERT INTO " + sqlparse.QuoteName(db.localName()) + "." + sqlparse.QuoteName(target.Table) + target.Rest
	s.Settings = s.Settings.With(shard.writeSettings(bulkQuorumTimeout))
	return db.write(ctx, write{shard: shard, table: target.Table, send: func(ctx context.Context, via route, writer *replica) error {
		return strayed(db.whileAnswering(ctx, via.replicas, func(ctx context.Context) error { return writer.front.Exec(ctx, db.pinned(via, s)) }))
	}})
}

// relay carries the rows from the coordinator to their shards.
func (db *DB) relay(ctx context.Context, s clickhouse.Statement, target sqlparse.Target) error {
	if err := db.checkMajority(db.shards...); err != nil {
		return err
	}
	encoding, structure, err := db.encodeRows(ctx, s, target)
	if err != nil {
		return err
	}
	chunks := make([][]byte, len(db.shards))
	send := func(shard *shard) error {
		rows := string(chunks[shard.position])
		if chunks[shard.position] = nil; rows == "" {
			return nil
		}
		insert := clickhouse.Statement{
			SQL: "INSERT INTO {table:Identifier} SELECT * FROM format(RowBinary, {structure:String}, {rows:String})", Tag: s.Tag,
			Params:   clickhouse.Params{"table": clickhouse.Identifier(target.Table), "structure": clickhouse.String(structure), "rows": clickhouse.String(rows)},
			Settings: clickhouse.WholeBlock().With(anyTypes).With(unlogged).With(shard.writeSettings(bulkQuorumTimeout)),
		}
		return db.write(ctx, write{shard: shard, table: target.Table,
			send: func(ctx context.Context, _ route, writer *replica) error { return writer.local.Exec(ctx, insert) }})
	}
	_, err = db.Query(ctx, encoding, func(row clickhouse.Row) error {
		var key uint64
		var encoded string
		if err := row.Scan(&key, &encoded); err != nil {
			return err
		}
		position := db.positionOf(key)
		if chunks[position] = append(chunks[position], encoded...); len(chunks[position]) < relayBytes {
			return nil
		}
		return send(db.shards[position])
	})
	if err != nil {
		return err
	}
	return inParallel(db.shards, send)
}

const storedColumnsSQL = `
SELECT name, type FROM system.columns
WHERE database = {database:String} AND table = {table:String} AND default_kind IN ('', 'DEFAULT')
ORDER BY position`

// encodeRows turns an insert's query into one that gives each row's shard key, and its bytes in the table's own types.
func (db *DB) encodeRows(ctx context.Context, s clickhouse.Statement, target sqlparse.Target) (_ clickhouse.Statement, structure string, err error) {
	params := clickhouse.Params{}
	maps.Copy(params, s.Params)
	var names, casts, columns []string
	list := clickhouse.Statement{SQL: storedColumnsSQL, Tag: s.Tag, Params: clickhouse.Params{
		"database": clickhouse.String(db.database), "table": clickhouse.String(target.Table),
	}}
	_, err = db.Query(ctx, list, func(row clickhouse.Row) error {
		var name, columnType string
		err := row.Scan(&name, &columnType)
		name, param := sqlparse.QuoteName(name), fmt.Sprint("relayed_type_", len(names))
		params[param] = clickhouse.String(columnType)
		names, casts, columns = append(names, name), append(casts, "CAST("+name+", {"+param+":String})"), append(columns, name+" "+columnType)
		return err
	})
	if err == nil && len(names) == 0 {
		err = &clickhouse.Error{Code: clickhouse.UnknownTable, Message: "there is no table " + target.Table}
	}
	s.SQL = fmt.Sprintf("SELECT toUInt64(%s), formatRow('RowBinary', %s) FROM (%s\n) AS relayed (%s)",
		keyOf(target.Table).sql(), strings.Join(casts, ", "), target.Rest, strings.Join(names, ", "))
	s.Params, s.Settings, s.Stream = params, s.Settings.With(anyTypes), true
	return s, strings.Join(columns, ", "), err
}
