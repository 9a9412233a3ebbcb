package schema

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/testenv"
)

var errKilled = errors.New("killed")

// dying lets a number of writes through, then fails like a process that was killed.
type dying struct {
	clickhouse.DB
	writesLeft int
}

func (d *dying) Exec(ctx context.Context, statement clickhouse.Statement) error {
	if d.writesLeft--; d.writesLeft < 0 {
		return errKilled
	}
	return d.DB.Exec(ctx, statement)
}

func (d *dying) Insert(ctx context.Context, batch clickhouse.Batch) error {
	if d.writesLeft--; d.writesLeft < 0 {
		return errKilled
	}
	return d.DB.Insert(ctx, batch)
}

func definitions(t *testing.T, db clickhouse.DB) []string {
	t.Helper()
	var all []string
	const sql = "SELECT replaceAll(create_table_query, database, '') FROM system.tables WHERE database = currentDatabase() ORDER BY name"
	_, err := db.Query(t.Context(), clickhouse.Statement{SQL: sql}, func(row clickhouse.Row) error {
		all = append(all, "")
		return row.Scan(&all[len(all)-1])
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// This also holds every migration to the rule that its statements can be repeated.
func TestKilledAtAnyStep(t *testing.T) {
	clean := chtest.New(t)
	if err := Migrate(t.Context(), clean); err != nil {
		t.Fatal(err)
	}
	want := definitions(t, clean)
	if !strings.Contains(strings.Join(want, "\n"), "CREATE TABLE .events ") {
		t.Fatalf("no events table in %q", want)
	}
	// Making sure of the log is the only write of a second run.
	if err := Migrate(t.Context(), &dying{clean, 1}); err != nil {
		t.Errorf("second run: %v", err)
	}

	// A quick run kills at only some of the steps, which the seed picks.
	stride := testenv.Size(12, 1)
	for writes := testenv.Random(t, 0).IntN(stride); ; writes += stride {
		db := chtest.New(t)
		err := Migrate(t.Context(), &dying{db, writes})
		if err == nil {
			return
		}
		if !errors.Is(err, errKilled) {
			t.Fatal(err)
		}
		if err := Migrate(t.Context(), db); err != nil {
			t.Fatalf("killed after %d writes: %v", writes, err)
		}
		if diff := cmp.Diff(want, definitions(t, db)); diff != "" {
			t.Errorf("killed after %d writes (-want +got):\n%s", writes, diff)
		}
	}
}

func scripts(namesAndSQL ...string) fstest.MapFS {
	source := fstest.MapFS{}
	for i := 0; i < len(namesAndSQL); i += 2 {
		source["migrations/"+namesAndSQL[i]] = &fstest.MapFile{Data: []byte(namesAndSQL[i+1])}
	}
	return source
}

func TestUpgradeThenRefuseTheOlderVersion(t *testing.T) {
	db := chtest.New(t)
	const create = "CREATE TABLE t (a UInt8) ENGINE = MergeTree ORDER BY a"
	older, newer := scripts("0001_t.sql", create), scripts("0001_t.sql", create, "0002_b.sql", "ALTER TABLE t ADD COLUMN b UInt8")
	for _, source := range []fstest.MapFS{older, newer, newer} {
		if err := migrate(t.Context(), db, source); err != nil {
			t.Fatal(err)
		}
	}
	if err := db.Exec(t.Context(), clickhouse.Statement{SQL: "SELECT b FROM t"}); err != nil {
		t.Error(err)
	}
	if err := migrate(t.Context(), db, older); !errors.Is(err, ErrNewerData) {
		t.Errorf("got %v, want %v", err, ErrNewerData)
	}
}

func TestFaultyMigrationsAreNamed(t *testing.T) {
	db := chtest.New(t)
	for want, source := range map[string]fstest.MapFS{
		"1_a.sql is not named":    scripts("1_a.sql", ""),
		"have the same number":    scripts("0001_a.sql", "", "0001_b.sql", ""),
		"0001_a.sql: statement 2": scripts("0001_a.sql", "SELECT 1; SELEC"),
	} {
		if err := migrate(t.Context(), db, source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}
