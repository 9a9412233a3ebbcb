package capture

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/schema/schematest"
)

func TestSaltLastsOneLocalDay(t *testing.T) {
	db := schematest.New(t)
	saltAt := func(salts *Salts, now time.Time) []byte {
		t.Helper()
		end, err := endOfDay(now, "Asia/Kolkata")
		if err != nil {
			t.Fatal(err)
		}
		salt, err := salts.until(t.Context(), end)
		if err != nil {
			t.Fatal(err)
		}
		return salt
	}
	destroy := func(salts *Salts, now time.Time) {
		t.Helper()
		if err := salts.DestroyEnded(t.Context(), now); err != nil {
			t.Fatal(err)
		}
	}
	midnight := time.Date(2026, 3, 1, 18, 30, 0, 0, time.UTC)
	lastSecond := midnight.Add(-time.Second)

	salts := NewSalts(db)
	first, second := saltAt(salts, midnight.Add(-24*time.Hour)), saltAt(salts, midnight)
	if bytes.Equal(first, second) {
		t.Error("two days share a salt")
	}
	destroy(salts, lastSecond)
	restarted := NewSalts(db)
	if !bytes.Equal(saltAt(restarted, lastSecond), first) {
		t.Error("the salt did not last its day, across a restart")
	}

	if !isOnDisk(t, db, first) {
		t.Fatal("the search for a salt on disk cannot find one")
	}
	destroy(restarted, midnight)
	if isOnDisk(t, db, first) {
		t.Error("the salt of a day that has ended is still on disk")
	}
	if bytes.Equal(saltAt(restarted, lastSecond), first) {
		t.Error("the salt of a day that has ended is still in memory")
	}
	if !bytes.Equal(saltAt(NewSalts(db), midnight), second) {
		t.Error("the next day's salt went with it")
	}
}

// isOnDisk relies on the table not being compressed.
func isOnDisk(t *testing.T, db clickhouse.DB, salt []byte) (found bool) {
	t.Helper()
	var dir string
	statement := clickhouse.Statement{SQL: "SELECT data_paths[1] FROM system.tables WHERE database = currentDatabase() AND name = 'visitor_salts'"}
	if _, err := db.Query(t.Context(), statement, func(row clickhouse.Row) error { return row.Scan(&dir) }); err != nil {
		t.Fatal(err)
	}
	// Folders cannot be read, and the engine may remove a file during the walk.
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(path)
		found = found || bytes.Contains(content, salt)
		return nil
	})
	return found
}
