package app

import (
	"strings"

	"github.com/griddlehq/griddle/internal/db/rebuild"
	"github.com/griddlehq/griddle/internal/engine/precompute"
)

// tableUse says what a rebuild must respect in each of Griddle's tables.
func tableUse(table string) rebuild.Use {
	switch {
	case table == "events":
		return rebuild.Use{PartitionsOn: []string{"project_id", "hour"}, TagPrefix: "web.", FiltersOn: []string{"project_id", "hour", "timestamp"}}
	case table == "usage":
		return rebuild.Use{TagPrefix: "usage.", FiltersOn: []string{"project_id", "metric", "tenant", "hour", "time"}}
	case table == "visitor_salts", strings.HasPrefix(table, "index_") && table != "index_catalog":
		return rebuild.Use{Fixed: "Griddle drops its partitions by name"}
	case table == "buckets", strings.HasPrefix(table, precompute.RowTablePrefix):
		return rebuild.Use{Fixed: "it is a cache, which Griddle makes and clears by itself"}
	}
	return rebuild.Use{}
}
