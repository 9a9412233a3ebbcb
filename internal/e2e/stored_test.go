package e2e

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

var keepAs = flag.String("keep", "", "add today's stored format to testdata/stored, under this `NAME`")

const storedBatches = 4

// TestStoredFormats opens what each release stored. A folder in testdata/stored is never made again or changed.
func TestStoredFormats(t *testing.T) {
	if *keepAs != "" {
		keepFormat(t, filepath.Join("testdata", "stored", *keepAs))
	}
	kept, _ := filepath.Glob("testdata/stored/*")
	if len(kept) == 0 {
		t.Fatal("there is no stored format to open")
	}
	for _, format := range kept {
		var want map[string]any
		if content, err := os.ReadFile(filepath.Join(format, "answers.json")); err != nil || json.Unmarshal(content, &want) != nil {
			t.Fatalf("read the answers of %s: %v", format, err)
		}
		for name, unpack := range map[string]func(dir string) *exec.Cmd{
			"folder": func(dir string) *exec.Cmd {
				return exec.Command("tar", "-xzf", filepath.Join(format, "folder.tar.gz"), "-C", dir)
			},
			"backup": func(dir string) *exec.Cmd {
				return griddle(t, "restore", filepath.Join(format, "backup.tar.zst"), "--data", dir)
			},
		} {
			t.Run(filepath.Base(format)+"/"+name, func(t *testing.T) {
				dir := t.TempDir()
				run(t, unpack(dir))
				command := griddle(t, "serve", "--data", dir)
				// The stored admin key has to open it.
				command.Env = append(command.Env, "GRIDDLE_ADMIN_KEY=")
				server := serve(t, command)
				same(t, "answers", server.answers(t), want)
				same(t, "goal", server.call(t, "GET", shop+"/goals", "").Get("data.0.name").Str, "First page")
				// What it holds is a duplicate, and what is new is stored.
				server.fill(t, storedBatches-1, storedBatches)
				server.finish(t, []int{storedBatches, storedBatches, storedBatches, storedBatches})
			})
		}
	}
}

func keepFormat(t *testing.T, format string) {
	if err := os.Mkdir(format, 0o755); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	server := serve(t, griddle(t, "serve", "--data", dir))
	server.createShop(t)
	server.fill(t, 0, storedBatches)
	server.call(t, "POST", shop+"/goals", `{"name":"First page","page":"/1"}`)
	answers, _ := json.MarshalIndent(server.answers(t), "", " ")
	if err := os.WriteFile(filepath.Join(format, "answers.json"), append(answers, '\n'), 0o644); err != nil {
		t.Fatal(err)
	}
	run(t, griddle(t, "backup", filepath.Join(format, "backup.tar.zst"), "--url", string(server.site)))
	server.terminate(t)
	run(t, exec.Command("tar", "-czf", filepath.Join(format, "folder.tar.gz"), "--owner=0", "--group=0", "--numeric-owner", "-C", dir, "clickhouse"))
}
