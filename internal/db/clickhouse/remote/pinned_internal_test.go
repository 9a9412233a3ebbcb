package remote

import (
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/testserver"
)

// A misspelled setting would be left out with no error, and a wrong value would part a server from the embedded engine.
func TestPinnedSettingsExistAndReadAsTheEngineDoes(t *testing.T) {
	server, err := testserver.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	db, err := Open(t.Context(), Options{DSN: server.DSN()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	var defaults map[string]string
	const sql = "SELECT mapFromArrays(groupArray(name), groupArray(default)) FROM system.settings"
	if err := clickhouse.Scan(t.Context(), db, clickhouse.Statement{SQL: sql}, &defaults); err != nil {
		t.Fatal(err)
	}
	for name := range baseSettings {
		if db.unlisted(name) {
			t.Errorf("there is no setting %s", name)
		}
	}
	for name, value := range wholeResults.With(sameRows).With(sameMeaning) {
		if defaults[name] != value {
			t.Errorf("%s is pinned to %q, and the engine has %q", name, value, defaults[name])
		}
	}
}
