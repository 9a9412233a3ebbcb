package testenv

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// startedIn is the folder of the package under test, even after a test has left it.
var startedIn, _ = os.Getwd()

// Path is the full path of something in the checkout, such as "docs/README.md".
func Path(t testing.TB, name string) string {
	t.Helper()
	for dir := startedIn; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return filepath.Join(dir, name)
		}
	}
	t.Fatalf("no folder above %s has a go.mod", startedIn)
	return ""
}

// Folder finds the one folder under internal/ whose path ends in suffix, such as
// "schema/migrations". A test that reads another package's files then needs no change when either moves.
func Folder(t testing.TB, suffix string) string {
	t.Helper()
	var found []string
	err := filepath.WalkDir(Path(t, "internal"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && strings.HasSuffix(filepath.ToSlash(path), "/"+suffix) {
			found = append(found, path)
		}
		return err
	})
	if err != nil || len(found) != 1 {
		t.Fatalf("want one folder %s, found %v: %v", suffix, found, err)
	}
	return found[0]
}
