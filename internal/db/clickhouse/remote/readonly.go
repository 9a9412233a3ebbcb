package remote

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"

	client "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// OpenReadOnly connects to someone else's server, of any version, under a client
// name that its logs will show. It makes nothing, and the server refuses its writes.
// A setting that the server lacks, or that the user may not change, is not sent.
func OpenReadOnly(ctx context.Context, dsn, clientName string) (*DB, error) {
	config, err := parseDSN(dsn)
	if err != nil {
		return nil, err
	}
	config.ClientInfo = client.ClientInfo{Products: []struct{ Name, Version string }{{clientName, "1"}}}
	db, err := connect(*config, clickhouse.Settings{"readonly": "2"})
	if err != nil {
		return nil, err
	}
	db.changeable = map[string]bool{}
	changeable := map[string]bool{"wait_end_of_query": true} // It is a parameter of HTTP, not a setting.
	list := clickhouse.Statement{SQL: `SELECT name FROM system.settings
WHERE NOT readonly AND min IS NULL AND max IS NULL AND (name != 'readonly' OR value = '0')`}
	_, err = db.Query(ctx, list, func(row clickhouse.Row) error {
		var name string
		err := row.Scan(&name)
		changeable[name] = true
		return err
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("ClickHouse at %s: %w", db, err), db.Close())
	}
	db.changeable = changeable
	return db, nil
}

// allowed drops the settings that OpenReadOnly found the server would refuse.
func (db *DB) allowed(settings client.Settings) client.Settings {
	if db.changeable != nil {
		maps.DeleteFunc(settings, func(name string, _ any) bool { return !db.changeable[name] })
	}
	return settings
}

// Shareable returns the DSN without its password or any option that may hold one, and the database that it names.
func Shareable(dsn string) (shareable, database string, err error) {
	config, err := parseDSN(dsn)
	if err != nil {
		return "", "", err
	}
	address, err := url.Parse(dsn)
	if err != nil {
		// The client takes a list of hosts that this does not.
		return "clickhouse://" + describe(config), config.Auth.Database, nil
	}
	if address.User != nil {
		address.User = url.User(address.User.Username())
	}
	options := address.Query()
	maps.DeleteFunc(options, func(name string, _ []string) bool {
		return !slices.Contains([]string{"username", "database", "secure", "skip_verify"}, name)
	})
	address.RawQuery, address.Fragment = options.Encode(), ""
	return address.String(), config.Auth.Database, nil
}
