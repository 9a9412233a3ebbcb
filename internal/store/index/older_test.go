package index_test

import (
	"context"
	"errors"
	"testing"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
	"github.com/griddlehq/griddle/internal/db/schema/schematest"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/store/index/read"
	"github.com/griddlehq/griddle/internal/store/index/text"
)

// oldest refuses what the driver would on the oldest supported server.
type oldest struct{ clickhouse.DB }

func (db oldest) Exec(ctx context.Context, s clickhouse.Statement) error {
	if err := clickhouse.CheckFeatures(s.SQL, remote.OldestVersion); err != nil {
		return err
	}
	return db.DB.Exec(ctx, s)
}

func (db oldest) Query(ctx context.Context, s clickhouse.Statement, each func(clickhouse.Row) error) (clickhouse.Stats, error) {
	if err := clickhouse.CheckFeatures(s.SQL, remote.OldestVersion); err != nil {
		return clickhouse.Stats{}, err
	}
	return db.DB.Query(ctx, s, each)
}

func TestTextIsStoredOnAnOlderServerAndSearchedAfterItsUpgrade(t *testing.T) {
	db := schematest.New(t)
	f := restarted(t, oldest{db})
	f.write(put("notes", "a", `{"body":"red user_id"}`), put("notes", "b", `{"body":"blue user"}`))
	if got := f.sources("notes"); got["a"] != `{"body":"red user_id"}` || len(got) != 2 {
		t.Errorf("got %v", got)
	}
	user := text.Has{Field: query.Field{Name: "body"}, Terms: []string{"user"}}
	_, err := f.open("notes").List(t.Context(), &source.Trace{DB: f.db}, read.Listing{Window: calendar.Always, Filter: user, Size: 10})
	if !errors.As(err, new(*clickhouse.TooOldError)) {
		t.Errorf("got %v", err)
	}
	upgraded := restarted(t, db)
	if got := ids(upgraded.list(upgraded.open("notes"), user)); got != "b" {
		t.Errorf("got %q", got)
	}
}
