package remote

import (
	"context"
	"errors"
	"maps"

	client "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// A server refuses a statement with a setting that it does not know. One that it
// lacks governs something that it lacks too, and so is left out.

// httpParameters travel as settings do, but are none.
var httpParameters = []string{"wait_end_of_query", "buffer_size"}

// support is what a server can be sent.
type support struct {
	version string
	// listed is nil until the server has named its settings.
	listed map[string]bool
}

// askSupport learns the server's version, and the settings in system.settings for which a condition holds.
func (db *DB) askSupport(ctx context.Context, condition string) error {
	var names []string
	ask := clickhouse.Statement{SQL: "SELECT version(), groupArray(name) FROM system.settings WHERE " + condition, Settings: wholeResults}
	err := clickhouse.Scan(ctx, db, ask, &db.version, &names)
	db.listed = map[string]bool{}
	if errors.As(err, new(*clickhouse.Error)) {
		// The user may not change settings, and now none is sent.
		err = clickhouse.Scan(ctx, db, ask, &db.version, &names)
	}
	if err == nil && db.version == "" {
		return errors.New("the user's profile cuts results short, and may not be overridden")
	}
	for _, name := range append(names, httpParameters...) {
		db.listed[name] = true
	}
	return err
}

func (db *DB) unlisted(setting string) bool { return db.listed != nil && !db.listed[setting] }

// allowed drops the settings that the server would refuse.
func (db *DB) allowed(settings client.Settings) client.Settings {
	maps.DeleteFunc(settings, func(name string, _ any) bool { return db.unlisted(name) })
	return settings
}

// adapt drops them from SETTINGS clauses too, and refuses what the server is too old for.
// A read-only connection runs other people's SQL, which stays as written.
func (db *DB) adapt(sql string) (string, error) {
	if db.readOnly || db.version == "" {
		return sql, nil
	}
	return sqlparse.WithoutSettings(sql, db.unlisted), clickhouse.CheckFeatures(sql, db.version)
}
