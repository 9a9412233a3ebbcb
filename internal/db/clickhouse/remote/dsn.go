package remote

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	client "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// The first ClickHouse releases that Open accepts: to keep Griddle's own data, and to work on someone else's.
const (
	OldestVersion         = "25.8"
	OldestVersionOfTheirs = "24.8"
)

const (
	// maxIdleConnections covers a dashboard's burst of queries.
	maxIdleConnections = 16
	// maxConnections is out of reach, as a row's callback may itself run a query.
	maxConnections = 4096
	dialTimeout    = 5 * time.Second
	// The client counts this over a whole result, so an export or a mutation needs it long.
	readTimeout = 24 * time.Hour
)

// errDSN quotes nothing: in a DSN that does not parse, any part may be the password.
var errDSN = errors.New("the ClickHouse DSN is not valid: write it as clickhouse://USER:PASSWORD@HOST:PORT/DATABASE, " +
	"or with http:// or https://, percent-encode the password, and check its options")

func parseDSN(dsn string) (*client.Options, error) {
	scheme, rest, _ := strings.Cut(dsn, "://")
	if !slices.Contains([]string{"clickhouse", "tcp", "http", "https"}, scheme) {
		return nil, errDSN
	}
	// A bare / ? or # in a password would make a host of what precedes it.
	if end := strings.IndexAny(rest, "/?#"); end >= 0 && strings.Contains(rest[end:], "@") {
		return nil, errDSN
	}
	// The client wants this said twice.
	if scheme == "https" {
		separator := "?"
		if strings.Contains(rest, "?") {
			separator = "&"
		}
		dsn += separator + "secure=true"
	}
	config, err := client.ParseDSN(dsn)
	if err != nil {
		return nil, errDSN
	}
	for i, address := range config.Addr {
		if _, _, err := net.SplitHostPort(address); err != nil {
			config.Addr[i] = net.JoinHostPort(strings.Trim(address, "[]"), defaultPort(config))
		}
	}
	config.MaxIdleConns = cmp.Or(config.MaxIdleConns, maxIdleConnections)
	config.MaxOpenConns = cmp.Or(config.MaxOpenConns, maxConnections)
	config.DialTimeout = cmp.Or(config.DialTimeout, dialTimeout)
	config.ReadTimeout = cmp.Or(config.ReadTimeout, readTimeout)
	config.TransportFunc = newTransport
	return config, nil
}

// nameClient adds to any names that the DSN gave.
func nameClient(config *client.Options, name string) {
	config.ClientInfo.Products = append(config.ClientInfo.Products, struct{ Name, Version string }{name, "1"})
}

func defaultPort(config *client.Options) string {
	switch secure := config.TLS != nil; {
	case config.Protocol == client.HTTP && secure:
		return "8443"
	case config.Protocol == client.HTTP:
		return "8123"
	case secure:
		return "9440"
	default:
		return "9000"
	}
}

func describe(config *client.Options) string {
	return strings.Join(config.Addr, ",") + "/" + config.Auth.Database
}

func checkVersion(version, oldest string) error {
	if clickhouse.Older(version, oldest) {
		return fmt.Errorf("the server is version %s, and Griddle needs %s or later", version, oldest)
	}
	return nil
}

// Addresses lists a DSN's hosts, each as HOST:PORT.
func Addresses(dsn string) ([]string, error) {
	config, err := parseDSN(dsn)
	if err != nil {
		return nil, err
	}
	return config.Addr, nil
}
