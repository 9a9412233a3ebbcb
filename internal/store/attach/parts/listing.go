package parts

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/engine/mvcc"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/store/attach/schema"
)

// part is one of a table's active parts.
type part struct {
	name, partition string
	// first and last are the block numbers that it covers. mutation is 0 if none has touched it.
	first, last, mutation int64
	// rows counts those that a lightweight DELETE has hidden too.
	rows uint64
	// patches names the lightweight updates that are applied as it is read.
	patches string
	// key is equal for two parts of one Tracker only if they read alike.
	key string
	// sums holds *mvcc.Totals by the key of each Sum that the part has been scanned for.
	sums *sync.Map
}

func newPart(name string, rows uint64) part {
	// A name in some other form gets a partition to itself, and so is related to no other.
	p := part{name: name, partition: name, rows: rows}
	pieces := strings.Split(name, "_")
	if len(pieces) != 4 && len(pieces) != 5 {
		return p
	}
	var numbers [4]int64
	for i, piece := range pieces[1:] {
		var err error
		if numbers[i], err = strconv.ParseInt(piece, 10, 64); err != nil {
			return p
		}
	}
	if numbers[0] <= numbers[1] {
		p.partition, p.first, p.last, p.mutation = pieces[0], numbers[0], numbers[1], numbers[3]
	}
	return p
}

func (p part) totals(of Sum) *mvcc.Totals {
	stored, _ := p.sums.Load(of.key)
	found, _ := stored.(*mvcc.Totals)
	return found
}

// touches reports whether the part may have rows in some hours.
func (p part) touches(from, to int64) bool {
	counted := p.totals(rowCount)
	if counted == nil {
		return true
	}
	rows, _ := counted.Between(from, to)
	return rows > 0
}

func (p part) covers(other part) bool {
	return p.partition == other.partition && p.first <= other.first && other.last <= p.last
}

// descendsFrom reports whether p is the older part, or came of it by merges alone.
func (p part) descendsFrom(older part) bool {
	return p.covers(older) && p.mutation <= max(older.mutation, older.first) && p.patches == older.patches
}

// listing is a table's parts at one instant.
type listing struct {
	parts []part
	// AsOf is just before that instant.
	AsOf time.Time
	// serverStart is in Unix seconds, give or take one.
	serverStart int64
	// Opaque, unless empty, is why the parts do not tell all.
	Opaque source.Reason
}

const (
	tableRowSQL = `SELECT '', toUInt64(ifNull(total_rows, 0)), ` + schema.VersionSQL + `, toInt64(now()) - uptime()
FROM system.tables WHERE database = {database:String} AND name = {table:String}`
	systemPartsSQL = `SELECT name, rows, hash_of_all_files, toInt64(0)
FROM system.parts WHERE database = {database:String} AND table = {table:String} AND active
UNION ALL ` + tableRowSQL
	// This needs no grant but SELECT on the table. It has no checksums, and leaves patch parts out.
	indexPartsSQL = `SELECT toString(part_name), sum(rows_in_granule), '', toInt64(0)
FROM mergeTreeIndex({database:String}, {table:String}) GROUP BY part_name
UNION ALL ` + tableRowSQL

	// recounts is how often the parts may fail to add up before an insert or a merge is no longer the likely cause.
	recounts = 4
)

// ErrRedefined means that a table's definition must be read again.
var ErrRedefined = errors.New("the table's definition keeps changing")

func readListing(ctx context.Context, db clickhouse.DB, t *schema.Table) (listed listing, err error) {
	for range recounts {
		if listed, err = listOnce(ctx, db, t); err != nil || listed.Opaque != source.HiddenPatches {
			break
		}
	}
	return listed, err
}

func listOnce(ctx context.Context, db clickhouse.DB, t *schema.Table) (listing, error) {
	statement := clickhouse.Statement{SQL: indexPartsSQL, Params: t.Params(), Tag: "attach/parts"}
	if t.Opaque != "" {
		statement.SQL = tableRowSQL
	} else if t.SeesParts {
		statement.SQL = systemPartsSQL
	}
	listed, patches := listing{AsOf: time.Now(), Opaque: t.Opaque}, map[string][]string{}
	var version string
	var tableRows, partRows uint64
	_, err := db.Query(ctx, statement, func(row clickhouse.Row) error {
		var name, checksum string
		var rows uint64
		var serverStart int64
		if err := row.Scan(&name, &rows, &checksum, &serverStart); err != nil {
			return err
		}
		switch p := newPart(name, rows); {
		case name == "":
			version, tableRows, listed.serverStart = checksum, rows, serverStart
		case strings.HasPrefix(name, "patch-"):
			// Its partition is patch-HASH-PARTITION.
			_, patched, _ := strings.Cut(strings.TrimPrefix(p.partition, "patch-"), "-")
			patches[patched] = append(patches[patched], name)
		case rows > 0:
			p.key, partRows = checksum, partRows+rows
			listed.parts = append(listed.parts, p)
		}
		return nil
	})
	if _, fromEngine := errors.AsType[*clickhouse.Error](err); fromEngine || err == nil && version != t.Version {
		return listing{}, errors.Join(ErrRedefined, err)
	}
	if !t.SeesParts && listed.Opaque == "" && partRows != tableRows {
		listed.parts, listed.Opaque = nil, source.HiddenPatches
	}
	for i := range listed.parts {
		p := &listed.parts[i]
		p.patches = strings.Join(slices.Sorted(slices.Values(patches[p.partition])), ",")
		// A checksum outlives the renaming of a part by a mutation that left it
		// alone. Between versions of a row, though, the name decides.
		if p.key == "" || t.Merging || p.patches != "" {
			p.key += " " + p.name + " " + strconv.FormatUint(p.rows, 10) + " " + p.patches
		}
	}
	return listed, err
}
