package search

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"

	"github.com/griddlehq/griddle/internal/api/elastic/wire"
	"github.com/griddlehq/griddle/internal/engine/ladder"
	"github.com/griddlehq/griddle/internal/model/source"
)

// cost is how one or more searches were answered.
type cost struct{ ladder.Meta }

// cheapFirst orders the tiers. Any other comes after these.
var cheapFirst = []source.Tier{"", source.Cache, source.Precompute, source.Rollup}

func rankOf(tier source.Tier) int {
	if at := slices.Index(cheapFirst, tier); at >= 0 {
		return at
	}
	return len(cheapFirst)
}

// add counts another read, and takes the name of the costlier tier.
func (c *cost) add(other ladder.Meta) {
	if c.Add(other); rankOf(other.Tier) > rankOf(c.Tier) {
		c.Tier, c.Skipped = other.Tier, other.Skipped
	}
}

// costOf adds up the ladder's reads and the statements for hits. Those are always raw, so they name the tier only if they are alone.
func costOf(metas []ladder.Meta, hits *source.Trace) (c cost) {
	for _, meta := range metas {
		c.add(meta)
	}
	statements, stats := hits.Ran()
	c.Add(ladder.Meta{RowsRead: stats.RowsRead, BytesRead: stats.BytesRead, Statements: len(statements), SQL: ladder.Explained(statements)})
	if c.Tier == "" {
		c.Tier = source.Raw
	}
	return c
}

func (c cost) report(header http.Header) {
	header.Set("X-Griddle-Tier", string(c.Tier))
	header.Set("X-Griddle-Statements", strconv.Itoa(c.Statements))
	header.Set("X-Griddle-Rows-Read", strconv.FormatUint(c.RowsRead, 10))
}

// profile has the empty list of shards that typed clients expect, and beside it what Griddle ran.
func (c cost) profile() wire.Object {
	ran, _ := json.Marshal(struct {
		Tier      source.Tier        `json:"tier"`
		Skipped   []source.Declined  `json:"skipped"`
		RowsRead  uint64             `json:"rows_read"`
		BytesRead uint64             `json:"bytes_read"`
		Segments  []source.Segment   `json:"segments"`
		SQL       []ladder.Statement `json:"sql"`
	}{c.Tier, c.Skipped, c.RowsRead, c.BytesRead, c.Segments, c.SQL})
	return wire.One("shards", wire.Array{}).With("griddle", wire.Raw(ran))
}
