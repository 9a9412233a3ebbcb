package backup

import (
	"bytes"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/schema/schematest"
	"github.com/griddlehq/griddle/internal/engine/rollup"
	"github.com/griddlehq/griddle/internal/store/index/write"
	"github.com/griddlehq/griddle/internal/store/project"
)

func TestABackupHasEveryTableAndOnlyTheRowsToKeep(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db := schematest.New(t)
	projects, err := project.Open(t.Context(), db)
	must(err)
	shop, keys, err := projects.Create(t.Context(), "shop", "UTC")
	must(err)
	documents := write.New(db, rollup.NewManager(db, time.Hour))
	t.Cleanup(documents.Close)
	_, err = documents.Write(t.Context(), shop.ID, []write.Operation{{Action: write.Put, Index: "logs", ID: "a", Body: []byte(`{"n":1}`)}})
	must(err)
	const awkward = "it's\t\\N\n\x00\xff"
	must(db.Exec(t.Context(), clickhouse.Statement{
		SQL:    "INSERT INTO events (project_id, distinct_id, properties) SELECT {id:UInt64}, {name:String}, 'ends the row\\n'",
		Params: clickhouse.Params{"id": clickhouse.Uint(shop.ID), "name": clickhouse.String(awkward)},
	}))
	must(db.Exec(t.Context(), clickhouse.Statement{SQL: "INSERT INTO visitor_salts (salt) SELECT 'of today'"}))

	var file bytes.Buffer
	must(Source{DB: db, Projects: projects, Indexes: documents.Indexes, Version: "1.0"}.Write(t.Context(), &file))
	restored := chtest.New(t)
	summary, err := Restore(t.Context(), restored, &file)
	if must(err); summary.Version != "1.0" || summary.Rows["events"] != 1 {
		t.Errorf("the summary is %+v", summary)
	}

	// A table that a migration adds fails this until the backup says what becomes of it.
	const definitionsSQL = "SELECT replaceAll(create_table_query, database, '') FROM system.tables WHERE database = currentDatabase() ORDER BY name"
	definitions, err := clickhouse.Values[string](t.Context(), db, clickhouse.Statement{SQL: definitionsSQL})
	must(err)
	wantValues(t, restored, definitionsSQL, definitions...)
	wantValues(t, restored, "SELECT distinct_id FROM events", awkward)
	wantValues(t, restored, "SELECT properties FROM events", "ends the row\n")
	wantValues(t, restored, "SELECT toString(count()) FROM visitor_salts", "0")
	projects, err = project.Open(t.Context(), restored)
	must(err)
	if caller, err := projects.Authenticate(keys[project.ReadKey]); err != nil || caller.Project.ID != shop.ID {
		t.Errorf("the read key gives %+v, %v", caller, err)
	}
}
