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

// listSettings reads the names in system.settings for which a condition holds.
func (db *DB) listSettings(ctx context.Context, condition string) (map[string]bool, error) {
	var names []string
	list := clickhouse.Statement{SQL: "SELECT groupArray(name) FROM system.settings WHERE " + condition, Settings: wholeResults}
	err := clickhouse.Scan(ctx, db, list, &names)
	if errors.As(err, new(*clickhouse.Error)) {
		list.Settings = nil // This user may not change them.
		err = clickhouse.Scan(ctx, db, list, &names)
	}
	if err == nil && len(names) == 0 {
		err = errors.New("the user's profile cuts results short, and may not be overridden")
	}
	listed := map[string]bool{}
	for _, name := range append(names, httpParameters...) {
		listed[name] = true
	}
	return listed, err
}

func (db *DB) unlisted(setting string) bool { return db.listed != nil && !db.listed[setting] }

// allowed drops the settings that the server would refuse.
func (db *DB) allowed(settings client.Settings) client.Settings {
	maps.DeleteFunc(settings, func(name string, _ any) bool { return db.unlisted(name) })
	return settings
}

// allowedIn drops them from SETTINGS clauses. A read-only connection runs other people's SQL, which stays as written.
func (db *DB) allowedIn(sql string) string {
	if db.readOnly {
		return sql
	}
	return sqlparse.WithoutSettings(sql, db.unlisted)
}
