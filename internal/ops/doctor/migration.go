package doctor

import (
	"slices"
	"strings"
)

// The comments, in lower case, with which migration tools start the two halves of a file.
var (
	upMarks   = []string{"-- +goose up", "-- +migrate up", "-- migrate:up"}
	downMarks = []string{"-- +goose down", "-- +migrate down", "-- migrate:down"}
)

// withoutDownMigrations blanks the lines that take a migration back, so that the others keep their numbers.
func withoutDownMigrations(script string) string {
	var kept strings.Builder
	undoing := false
	for line := range strings.Lines(script) {
		starts := func(mark string) bool {
			return strings.HasPrefix(strings.ToLower(strings.Join(strings.Fields(line), " "))+" ", mark+" ")
		}
		if strings.HasPrefix(strings.TrimSpace(line), "--") {
			undoing = slices.ContainsFunc(downMarks, starts) || undoing && !slices.ContainsFunc(upMarks, starts)
		}
		if undoing {
			line = "\n"
		}
		kept.WriteString(line)
	}
	return kept.String()
}
