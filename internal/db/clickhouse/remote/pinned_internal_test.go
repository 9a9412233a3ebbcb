package remote

import (
	"errors"
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/testserver"
)

// A misspelled setting would be left out with no error, and a wrong value would part a server from the embedded engine.
func TestWhatAServerIsSent(t *testing.T) {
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

	search := clickhouse.Statement{SQL: "SELECT hasAnyTokens('a', ['a'])"}
	for version, refused := range map[string]bool{"25.8.1.1": true, "26.2.1.1": false} {
		db.version = version
		if err := db.Exec(t.Context(), search); errors.As(err, new(*clickhouse.TooOldError)) != refused || !refused && err != nil {
			t.Errorf("on %s: %v", version, err)
		}
	}
}
