package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/cluster"
	"github.com/griddlehq/griddle/internal/db/clickhouse/embedded"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
)

// place holds the flags that say where the data is.
type place struct{ data, dsn, cluster string }

func addPlaceFlags(cmd *cobra.Command) *place {
	p, flags := &place{}, cmd.Flags()
	flags.StringVar(&p.data, "data", "griddle-data", "the `DIR` that holds the data")
	flags.StringVar(&p.dsn, "clickhouse", "", "keep the data on the ClickHouse server at this `DSN`, as clickhouse://USER:PASSWORD@HOST:9000/DATABASE")
	flags.StringVar(&p.cluster, "cluster", "", "spread the data over that server's cluster of this `NAME`")
	return p
}

// open also names the place, in words that hold no password.
func (p *place) open(cmd *cobra.Command) (db clickhouse.DB, name string, err error) {
	switch {
	case p.dsn == "" && p.cluster != "":
		return nil, "", usageError{errors.New("--cluster (GRIDDLE_CLUSTER) needs --clickhouse (GRIDDLE_CLICKHOUSE)")}
	case p.dsn == "":
		db, err = embedded.Open(cmd.Context(), embedded.Options{Dir: p.data, Progress: cmd.ErrOrStderr()})
		return db, p.data, err
	case cmd.Flags().Changed("data"):
		return nil, "", usageError{errors.New("give --data (GRIDDLE_DATA) or --clickhouse (GRIDDLE_CLICKHOUSE), not both")}
	default:
		db, err = cluster.Open(cmd.Context(), remote.Options{DSN: p.dsn}, p.cluster)
		return db, fmt.Sprint(db), err
	}
}
