package remote

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// changeable picks from system.settings those that the user may give any value.
const changeable = "NOT readonly AND min IS NULL AND max IS NULL AND (name != 'readonly' OR value = '0')"

// OpenReadOnly connects to someone else's server, of any version, under a client
// name that its logs will show. It makes nothing, and the server refuses its writes.
// A setting that the server lacks, or that the user may not change, is not sent.
func OpenReadOnly(ctx context.Context, dsn, clientName string) (*DB, error) {
	config, err := parseDSN(dsn)
	if err != nil {
		return nil, err
	}
	nameClient(config, clientName)
	db, err := connect(*config, nil)
	if err != nil {
		return nil, err
	}
	err = db.askSupport(ctx, changeable)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("ClickHouse at %s: %w", db, err), db.Close())
	}
	// What the SQL means is left to the profile, as it is for the statements that are examined.
	db.readOnly, db.settings = true, wholeResults.With(clickhouse.Settings{"readonly": "2"})
	return db, nil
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
