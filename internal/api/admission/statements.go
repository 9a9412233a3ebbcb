package admission

import (
	"context"
	"fmt"
	"maps"
	"strconv"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// Settings hold a statement to the limits. It spills to disk at half of its memory.
func (l Limits) Settings() clickhouse.Settings {
	return clickhouse.Settings{
		"max_execution_time":                 strconv.FormatFloat(l.QueryTime.Seconds(), 'f', -1, 64),
		"max_memory_usage":                   strconv.FormatUint(l.QueryMemory, 10),
		"max_bytes_before_external_group_by": strconv.FormatUint(l.QueryMemory/2, 10),
		"max_bytes_before_external_sort":     strconv.FormatUint(l.QueryMemory/2, 10),
	}
}

type limitsKey struct{}

func withLimits(ctx context.Context, limits Limits) context.Context {
	return context.WithValue(ctx, limitsKey{}, limits)
}

// Limited is a database that applies the limits of the read that a statement is run for.
type Limited struct{ clickhouse.DB }

// String is that of the database within.
func (db Limited) String() string { return fmt.Sprint(db.DB) }

// Query implements clickhouse.DB. A statement's own settings win, and a stream lasts as long as its reader does.
func (db Limited) Query(ctx context.Context, s clickhouse.Statement, each func(clickhouse.Row) error) (clickhouse.Stats, error) {
	if limits, bounded := ctx.Value(limitsKey{}).(Limits); bounded {
		settings := limits.Settings()
		if s.Stream {
			delete(settings, "max_execution_time")
		}
		maps.Copy(settings, s.Settings)
		s.Settings = settings
	}
	return db.DB.Query(ctx, s, each)
}
