package web_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/griddlehq/griddle/internal/engine/ladder"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// TestPlans runs each file of testdata/plans: a tile's name, a request, "----",
// and then the tier, the segments and the SQL that served it.
func TestPlans(t *testing.T) {
	t.Parallel()
	server := apptest.New(t)
	paths, _ := filepath.Glob("testdata/plans/*.txt")
	if len(paths) == 0 {
		t.Fatal("no golden files")
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		question, want, _ := strings.Cut(string(content), "----\n")
		tile, text, _ := strings.Cut(question, " ")
		var request object
		if err := json.Unmarshal([]byte(text), &request); err != nil {
			t.Fatalf("%s: %v", path, err)
		}

		// A project each, so that no plan depends on what another built.
		p := server.NewProject(strings.TrimSuffix(filepath.Base(path), ".txt"))
		var events []object
		for hour := range 7 * 24 {
			events = append(events, view(time.Duration(hour)*time.Hour+20*time.Minute, fmt.Sprint("v", hour), "/"))
		}
		store(p, events...)
		_, meta := ask(p, tile, with(with(firstWeek, request), object{"explain": true}))

		if got := describe(meta); *update {
			if err := os.WriteFile(path, []byte(question+"----\n"+got), 0o600); err != nil {
				t.Fatal(err)
			}
		} else if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got; -update rewrites it):\n%s", path, diff)
		}
	}
}

// Ids of projects and buckets, and arrival times, differ from run to run.
var varyingParam = regexp.MustCompile(`\{(p\d+):(?:UInt64|Array\(UInt64\))\}`)

func describe(meta ladder.Meta) string {
	lines := []string{"tier " + string(meta.Tier)}
	for _, skipped := range meta.Skipped {
		lines = append(lines, fmt.Sprintf("skipped %s: %s", skipped.Tier, skipped.Reason))
	}
	for _, segment := range meta.Segments {
		lines = append(lines, fmt.Sprintf("segment %s %s", segment.Window, segment.Tier))
	}
	for _, statement := range meta.SQL {
		lines = append(lines, "", "-- "+statement.Tag, statement.Text)
		for _, match := range varyingParam.FindAllStringSubmatch(statement.Text, -1) {
			statement.Params[match[1]] = "…"
		}
		for _, name := range slices.Sorted(maps.Keys(statement.Params)) {
			lines = append(lines, fmt.Sprintf("-- %s = %s", name, statement.Params[name]))
		}
	}
	return strings.Join(lines, "\n") + "\n"
}
