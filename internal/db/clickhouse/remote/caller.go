package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"net"

	client "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// Upstream is a server on which statements run as whoever asks for them.
type Upstream struct {
	// Address is HOST:PORT.
	Address string
	// TLS is nil for a plain connection.
	TLS    *tls.Config
	Native bool

	config client.Options
}

// ParseUpstream reads a DSN that names one host, and no login or database.
func ParseUpstream(dsn string) (Upstream, error) {
	config, err := parseDSN(dsn)
	switch {
	case err != nil:
		return Upstream{}, err
	case config.Auth.Username != "" || config.Auth.Password != "" || config.Auth.Database != "":
		return Upstream{}, errors.New("give only the server's address: each caller brings their own login and database")
	case len(config.Addr) != 1 || len(config.Settings) > 0:
		return Upstream{}, errors.New("give one host, and no settings")
	}
	return Upstream{Address: config.Addr[0], TLS: config.TLS, Native: config.Protocol != client.HTTP, config: *config}, nil
}

// Dial opens a bare connection.
func (u Upstream) Dial(ctx context.Context) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: u.config.DialTimeout}
	if u.TLS == nil {
		return dialer.DialContext(ctx, "tcp", u.Address)
	}
	return (&tls.Dialer{NetDialer: dialer, Config: u.TLS}).DialContext(ctx, "tcp", u.Address)
}

// Login is who a caller says they are.
type Login struct{ User, Password, Database string }

// Open connects as a caller. Their profile holds as it is, and a statement's own setting is sent only if they may change it.
func (u Upstream) Open(ctx context.Context, login Login, clientName string) (*DB, error) {
	config := u.config
	config.Auth = client.Auth{Username: login.User, Password: login.Password, Database: login.Database}
	nameClient(&config, clientName)
	db, err := connect(config, nil)
	if err != nil {
		return nil, err
	}
	db.readOnly, db.listed = true, map[string]bool{}
	if err = db.askSupport(ctx, changeable); err == nil {
		err = checkVersion(db.version, OldestVersionOfTheirs)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

type callersSettingsKey struct{}

// WithCallersSettings has them sent with every statement, whether or not the server is going to allow them.
func WithCallersSettings(ctx context.Context, settings clickhouse.Settings) context.Context {
	return context.WithValue(ctx, callersSettingsKey{}, settings)
}

func callersSettings(ctx context.Context) clickhouse.Settings {
	settings, _ := ctx.Value(callersSettingsKey{}).(clickhouse.Settings)
	return settings
}
