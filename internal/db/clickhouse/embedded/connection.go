package embedded

import (
	"maps"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// format is how rows cross the boundary, in both directions.
const format = "Native"

// connection is one session with the engine. It may move between goroutines,
// but serves one at a time.
type connection struct {
	handle *session
	native decoder
}

// connect opens a session on db's database, with extra on top of db's settings.
func (db *DB) connect(extra clickhouse.Settings) (*connection, error) {
	handle, err := db.engine.connect()
	if err != nil {
		return nil, err
	}
	conn := &connection{handle: handle}
	if err := conn.exec("USE "+sqlparse.QuoteName(db.database)+"; SET "+assignments(db.settings.With(extra)), nil); err != nil {
		conn.close()
		return nil, err
	}
	return conn, nil
}

func (c *connection) close() { chdb.closeConnection(c.handle) }

func (c *connection) exec(sql string, params clickhouse.Params) error {
	outcome := chdb.query.call(*c.handle, sql, params)
	defer chdb.destroyResult(outcome)
	return outcome.err()
}

// assignments writes settings as SET and SETTINGS take them.
func assignments(settings clickhouse.Settings) string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		list = append(list, sqlparse.QuoteName(name)+" = "+sqlparse.Quote(settings[name]))
	}
	return strings.Join(list, ", ")
}
