package parts

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/griddlehq/griddle/internal/base/safely"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/store/attach/schema"
)

// listing is a table's parts at one instant, on each host that a scan may read.
type listing struct {
	parts []part
	hosts map[string]*host
	// AsOf is just before that instant.
	AsOf time.Time
	// Opaque, unless empty, is why the parts do not tell all.
	Opaque source.Reason
	// Policy changes when the row policy's text does.
	Policy string
	// Behind, unless 0, is how long before AsOf a write can have been made that a scan misses.
	Behind time.Duration
	// PassedOver reports whether a stale replica was left out, which a scan must then be kept from.
	PassedOver bool
}

// host is what one server says of its table.
type host struct {
	version string
	// start is when the server started, in Unix seconds, give or take one.
	start int64
	// tableRows and partRows differ if something that is not listed has rows.
	tableRows, partRows uint64
	// patches has the names of lightweight updates, by partition.
	patches map[string][]string
}

// A row with no name is of a table, and one named hostCount says how many hosts the cluster has.
const (
	hostCount    = "hosts"
	tableColumns = `'', toUInt64(ifNull(total_rows, 0)), ` + schema.VersionSQL + `, toInt64(now()) - uptime() FROM system.tables`
	attachedSQL  = `SELECT '' AS host, ` + tableColumns + ` WHERE database = {database:String} AND name = {table:String}`
	storedSQL    = `
UNION ALL SELECT HOST, ` + tableColumns + ` WHERE database = {stored_database:String} AND name = {stored_table:String}`
	hostCountSQL = `
UNION ALL SELECT HOST, '` + hostCount + `', toUInt64(shardCount()), '', toInt64(0)`
	systemPartsSQL = `SELECT HOST AS host, name, rows, hash_of_all_files, toInt64(0) AS start
FROM system.parts WHERE database = {stored_database:String} AND table = {stored_table:String} AND active`
	// This needs no grant but SELECT on the table. It has no checksums, and leaves patch parts out.
	indexPartsSQL = `SELECT HOST AS host, toString(part_name) AS name, sum(rows_in_granule) AS rows, '' AS checksum, toInt64(0) AS start
FROM mergeTreeIndex({stored_database:String}, {stored_table:String}) GROUP BY part_name`

	listingTag = "attach/parts"
	// recounts is how often the parts may fail to add up before an insert or a merge is no longer the likely cause.
	recounts = 4
)

// ErrRedefined means that a table's definition must be read again.
var ErrRedefined = errors.New("the table's definition keeps changing")

// readListing asks the replicas first, so that the parts include what they have fetched by then.
func readListing(ctx context.Context, db clickhouse.DB, t *schema.Table, awaited bool) (listed listing, err error) {
	asOf := time.Now()
	var policy string
	var group errgroup.Group
	if t.Opaque == "" {
		group.Go(func() error {
			return safely.Run(func() (err error) {
				policy, err = readPolicy(ctx, db, t)
				return err
			})
		})
	}
	lag, err := readDelays(ctx, db, t.Storage, awaited)
	for try := 0; err == nil && try < recounts && (try == 0 || listed.Opaque == source.HiddenPatches); try++ {
		listed, err = listOnce(ctx, db, t, lag)
	}
	if policyErr := group.Wait(); err == nil {
		err = policyErr
	}
	if _, fromEngine := errors.AsType[*clickhouse.Error](err); fromEngine {
		return listing{}, errors.Join(ErrRedefined, err)
	}
	if policy != "" {
		listed = listing{Opaque: source.RowPolicy, Policy: policy}
	}
	listed.AsOf, listed.Behind = asOf, lag.behind(t.Storage)
	return listed, err
}

func listingStatement(t *schema.Table) clickhouse.Statement {
	if t.Opaque != "" {
		return clickhouse.Statement{SQL: attachedSQL, Params: t.Params(), Tag: listingTag}
	}
	partsSQL := indexPartsSQL
	if t.Storage.SeesParts {
		partsSQL = systemPartsSQL
	}
	if t.Storage.Cluster == "" {
		return t.Storage.Ask(listingTag, partsSQL+storedSQL)
	}
	statement := t.Storage.Ask(listingTag, partsSQL+storedSQL+hostCountSQL)
	statement.SQL += "\nUNION ALL " + attachedSQL
	maps.Copy(statement.Params, t.Params())
	return statement
}

func listOnce(ctx context.Context, db clickhouse.DB, t *schema.Table, lag delays) (listing, error) {
	listed := listing{Opaque: t.Opaque, hosts: map[string]*host{}}
	var clusterHosts uint64
	_, err := db.Query(ctx, listingStatement(t), func(row clickhouse.Row) error {
		var hostName, name, text string
		var rows uint64
		var start int64
		if err := row.Scan(&hostName, &name, &rows, &text, &start); err != nil {
			return err
		}
		if listed.hosts[hostName] == nil {
			listed.hosts[hostName] = &host{patches: map[string][]string{}}
		}
		switch h, p := listed.hosts[hostName], newPart(name, rows); {
		case name == "":
			h.version, h.tableRows, h.start = text, rows, start
		case name == hostCount:
			clusterHosts = rows
		case strings.HasPrefix(name, "patch-"):
			// Its partition is patch-HASH-PARTITION.
			_, patched, _ := strings.Cut(strings.TrimPrefix(p.partition, "patch-"), "-")
			h.patches[patched] = append(h.patches[patched], name)
		case rows > 0:
			p.host, p.key, h.partRows = hostName, text, h.partRows+rows
			listed.parts = append(listed.parts, p)
		}
		return nil
	})
	if err != nil {
		return listing{}, err
	}
	if attached := listed.hosts[""]; attached == nil || attached.version != t.Version {
		return listing{}, ErrRedefined
	}
	if t.Opaque == "" && t.Storage.Cluster != "" {
		delete(listed.hosts, "")
		if err := listed.checkShards(ctx, db, t, clusterHosts, lag); err != nil {
			return listing{}, err
		}
	}
	listed.nameParts(t)
	return listed, nil
}

// checkShards drops the replicas that a scan would pass over, and fails unless every shard is accounted for.
func (l *listing) checkShards(ctx context.Context, db clickhouse.DB, t *schema.Table, clusterHosts uint64, lag delays) error {
	for name, h := range l.hosts {
		if h.version != t.Storage.Hosts[name].Version {
			return ErrRedefined
		}
	}
	// A host that lacks the table has no version.
	maps.DeleteFunc(l.hosts, func(_ string, h *host) bool { return h.version == "" })
	if len(l.hosts) == 0 || uint64(len(l.hosts)) < clusterHosts {
		// A silent shard would pass for an empty one. This asks one replica of each, and fails if none answers.
		answering, err := clickhouse.Values[string](ctx, db, clickhouse.Statement{
			SQL:    "SELECT host FROM cluster({cluster:String}, view(SELECT " + sqlast.RenderExpr(t.Storage.HostSQL()).SQL + " AS host))",
			Params: clickhouse.Params{"cluster": clickhouse.String(t.Storage.Cluster)}, Tag: listingTag,
			Settings: clickhouse.Settings{"skip_unavailable_shards": "0"},
		})
		if err != nil {
			return err
		}
		if at := slices.IndexFunc(answering, func(name string) bool { return l.hosts[name] == nil }); at >= 0 {
			return errors.Join(ErrRedefined, fmt.Errorf("%s did not list the parts of %s", answering[at], t))
		}
	}

	current := map[string]bool{}
	for name := range l.hosts {
		shard := shardOf(t.Storage, name)
		current[shard] = current[shard] || !lag.isStale(t.Storage, name)
	}
	answered := len(l.hosts)
	maps.DeleteFunc(l.hosts, func(name string, _ *host) bool {
		return lag.isStale(t.Storage, name) && current[shardOf(t.Storage, name)]
	})
	l.PassedOver = len(l.hosts) < answered
	l.parts = slices.DeleteFunc(l.parts, func(p part) bool { return l.hosts[p.host] == nil })
	return nil
}

// nameParts gives each part its patches and its key.
func (l *listing) nameParts(t *schema.Table) {
	for _, h := range l.hosts {
		if !t.Storage.SeesParts && l.Opaque == "" && h.partRows != h.tableRows {
			l.parts, l.Opaque = nil, source.HiddenPatches
		}
	}
	for i := range l.parts {
		p := &l.parts[i]
		p.patches = strings.Join(slices.Sorted(slices.Values(l.hosts[p.host].patches[p.partition])), ",")
		// A checksum outlives the renaming of a part by a mutation that left it
		// alone. Between versions of a row, though, the name decides.
		if p.key == "" || t.Merging || p.patches != "" {
			p.key += " " + p.name + " " + strconv.FormatUint(p.rows, 10) + " " + p.patches
		}
		// Replicas give one name to the same rows, so only one of them need be scanned.
		p.key = shardOf(t.Storage, p.host) + p.key
	}
}
