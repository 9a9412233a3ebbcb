package cluster

import (
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"
)

// shardKey is the column whose value picks a row's shard: a UInt64 as it is, a text by its hash.
type shardKey struct {
	column string
	isText bool
}

// keyOf gives no column for a small table. That lies on the first shard, so that an insert into it stays atomic.
func keyOf(table string) shardKey {
	switch {
	case table == "events":
		return shardKey{column: "session_key"}
	case strings.HasPrefix(table, "bucket_rows_compact_"):
		return shardKey{column: "visitor"}
	case table == "usage":
		return shardKey{column: "tenant", isText: true}
	case table == "profiles", table == "sightings":
		return shardKey{column: "id", isText: true}
	case strings.HasPrefix(table, "index_") && table != "index_catalog":
		return shardKey{column: "seq"}
	default:
		return shardKey{}
	}
}

// sql gives the same numbers as values does.
func (k shardKey) sql() string {
	switch {
	case k.column == "":
		return "toUInt64(0)"
	case k.isText:
		return "xxh3(" + k.column + ")"
	default:
		return k.column
	}
}

func (k shardKey) values(column any) ([]uint64, error) {
	switch values := column.(type) {
	case []uint64:
		return values, nil
	case []string:
		hashes := make([]uint64, len(values))
		for i, text := range values {
			hashes[i] = xxh3.HashString(text)
		}
		return hashes, nil
	default:
		return nil, fmt.Errorf("BUG: the shard key %s came as a %T", k.column, column)
	}
}
