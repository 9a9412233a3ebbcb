package embedded

import (
	"maps"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/clickhouse"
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
	settings := maps.Clone(db.settings)
	maps.Copy(settings, extra)
	if err := conn.exec("USE "+quote(db.database, '`')+"; SET "+assignments(settings), nil); err != nil {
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
		list = append(list, quote(name, '`')+" = "+quote(settings[name], '\''))
	}
	return strings.Join(list, ", ")
}

// quote makes a literal or an identifier, for the places that take no parameter.
func quote(text string, mark rune) string {
	text = strings.ReplaceAll(text, `\`, `\\`)
	return string(mark) + strings.ReplaceAll(text, string(mark), `\`+string(mark)) + string(mark)
}
