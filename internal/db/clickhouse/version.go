package clickhouse

import (
	"fmt"
	"slices"
	"strings"
)

// Older compares two versions of ClickHouse by year and month. Text that is no version is older than any.
func Older(version, than string) bool { return slices.Compare(release(version), release(than)) < 0 }

func release(version string) []int {
	var year, month int
	_, _ = fmt.Sscanf(version, "%d.%d", &year, &month) // Zeros stand for what does not parse.
	return []int{year, month}
}

// features are what Griddle can do without, and only a newer server has. Each is known by its SQL.
var features = []struct {
	name, since string
	spellings   []string
}{
	{"full-text search", "26.2", []string{"hasAnyTokens(", "hasAllTokens(", " TYPE text("}},
}

// TooOldError is a statement that was not sent, as the server lacks what it needs.
type TooOldError struct{ Feature, Needs, Version string }

func (e *TooOldError) Error() string {
	return fmt.Sprintf("%s needs ClickHouse %s or later, and the server is version %s", e.Feature, e.Needs, e.Version)
}

// CheckFeatures returns a *TooOldError if Griddle's statement cannot run on that version.
func CheckFeatures(sql, version string) error {
	for _, f := range features {
		if Older(version, f.since) && slices.ContainsFunc(f.spellings, func(spelling string) bool { return strings.Contains(sql, spelling) }) {
			return &TooOldError{f.name, f.since, version}
		}
	}
	return nil
}
