package schema

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strconv"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

type migration struct {
	version    uint32
	name       string
	statements []sqlparse.Piece
}

var migrationName = regexp.MustCompile(`^(\d{4})_\w+\.sql$`)

// readMigrations returns source's migrations by rising version.
func readMigrations(source fs.FS) ([]migration, error) {
	entries, err := fs.ReadDir(source, "migrations")
	if err != nil {
		return nil, err
	}
	var migrations []migration
	for i, entry := range entries {
		match := migrationName.FindStringSubmatch(entry.Name())
		if match == nil {
			return nil, fmt.Errorf("migration %s is not named NNNN_name.sql", entry.Name())
		}
		version, _ := strconv.ParseUint(match[1], 10, 32) // Four digits always parse.
		if i > 0 && migrations[i-1].version == uint32(version) {
			return nil, fmt.Errorf("migrations %s and %s have the same number", migrations[i-1].name, entry.Name())
		}
		script, err := fs.ReadFile(source, path.Join("migrations", entry.Name()))
		if err != nil {
			return nil, err
		}
		statements, err := sqlparse.SplitScript(string(script))
		if err != nil {
			return nil, fmt.Errorf("migration %s: %w", entry.Name(), err)
		}
		migrations = append(migrations, migration{uint32(version), entry.Name(), statements})
	}
	return migrations, nil
}
