package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/schema"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// unfinished is a table that exists from before a restore's first change until after its last.
const unfinished = "restore_unfinished"

// errNotEmpty keeps a restore from mixing with, or removing, what is there.
var errNotEmpty = errors.New("this place holds data; restore into a new folder or database")

// CheckRestored refuses a database that holds part of a backup.
func CheckRestored(ctx context.Context, db clickhouse.DB) error {
	names, err := tablesOf(ctx, db)
	if slices.Contains(names, unfinished) {
		return errors.New("a restore into this place did not finish; run griddle restore again")
	}
	return err
}

// Restore fills an empty database, or one that an earlier restore left unfinished.
// The next start brings the tables of an older version up to date.
func Restore(ctx context.Context, db clickhouse.DB, in io.Reader) (Summary, error) {
	r := restoring{db: db, tables: map[string]table{}}
	left, err := tablesOf(ctx, db)
	if err != nil {
		return Summary{}, err
	}
	if len(left) > 0 && !slices.Contains(left, unfinished) {
		return Summary{}, errNotEmpty
	}
	begun := false
	summary, err := read(in, func(name string, content []byte) error {
		if !begun {
			if err := r.begin(ctx, left); err != nil {
				return err
			}
			begun = true
		}
		return r.load(ctx, name, content)
	})
	if err != nil {
		return summary, err
	}
	if err := errors.Join(r.count(ctx, summary), schema.CheckKnown(ctx, db)); err != nil {
		return summary, err
	}
	return summary, r.drop(ctx, unfinished)
}

type restoring struct {
	db     clickhouse.DB
	tables map[string]table
}

func (r restoring) begin(ctx context.Context, left []string) error {
	for _, name := range left {
		if name != unfinished {
			if err := r.drop(ctx, name); err != nil {
				return err
			}
		}
	}
	return r.exec(ctx, "CREATE TABLE IF NOT EXISTS {table:Identifier} (nothing UInt8) ENGINE = Null", unfinished, clickhouse.Params{})
}

func (r restoring) load(ctx context.Context, entry string, content []byte) error {
	name := path.Dir(entry)
	if path.Base(entry) == tableEntry {
		var t table
		if err := json.Unmarshal(content, &t); err != nil {
			return fmt.Errorf("%w: %w", ErrDamaged, err)
		}
		// A backup that was made on ClickHouse Cloud may name its engines.
		t.Definition = unreplicated(t.Definition)
		r.tables[name] = t
		return r.exec(ctx, "CREATE TABLE IF NOT EXISTS {table:Identifier} "+t.Definition, name, clickhouse.Params{})
	}
	return r.exec(ctx, "INSERT INTO {table:Identifier} SELECT * FROM format(RowBinary, {structure:String}, {rows:String})", name,
		clickhouse.Params{"structure": clickhouse.String(r.tables[name].Structure), "rows": clickhouse.String(string(content))})
}

// count checks the tables that keep every row. The others fold versions together as they merge.
func (r restoring) count(ctx context.Context, summary Summary) error {
	for name, want := range summary.Rows {
		if sqlparse.ReadDefinition(r.tables[name].Definition).Engine != "MergeTree" {
			continue
		}
		var got uint64
		statement := clickhouse.Statement{SQL: "SELECT count() FROM {table:Identifier}", Params: clickhouse.Params{"table": clickhouse.Identifier(name)}, Tag: "backup.restore"}
		if err := clickhouse.Scan(ctx, r.db, statement, &got); err != nil {
			return err
		}
		if got != want {
			return fmt.Errorf("%s has %d rows, and the backup %d", name, got, want)
		}
	}
	return nil
}

func (r restoring) drop(ctx context.Context, name string) error {
	return r.exec(ctx, "DROP TABLE IF EXISTS {table:Identifier} SYNC", name, clickhouse.Params{})
}

func (r restoring) exec(ctx context.Context, sql, name string, params clickhouse.Params) error {
	params["table"] = clickhouse.Identifier(name)
	if err := r.db.Exec(ctx, clickhouse.Statement{SQL: sql, Params: params, Settings: clickhouse.WholeBlock(), Tag: "backup.restore"}); err != nil {
		if failure, reported := errors.AsType[*clickhouse.Error](err); reported {
			// The engine may quote the statement, rows and all.
			failure.Message = fmt.Sprintf("%.500s", failure.Message)
			err = failure
		}
		return fmt.Errorf("table %s: %w", name, err)
	}
	return nil
}

func tablesOf(ctx context.Context, db clickhouse.DB) ([]string, error) {
	statement := clickhouse.Statement{SQL: "SELECT name FROM system.tables WHERE database = currentDatabase()", Tag: "backup.restore"}
	return clickhouse.Values[string](ctx, db, statement)
}
