package packaging

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheAdminKeyStaysOutOfTheSettings(t *testing.T) {
	root := t.TempDir()
	settings, key := filepath.Join(root, "etc/griddle/griddle.env"), filepath.Join(root, "etc/griddle/admin-key.env")
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	read := func(path string) string {
		content, _ := os.ReadFile(path)
		return string(content)
	}
	run := func(script string, arguments ...string) {
		t.Helper()
		command := exec.CommandContext(t.Context(), "sh", append([]string{"deb/" + script}, arguments...)...)
		command.Env = append(os.Environ(), "DPKG_ROOT="+root)
		if output, err := command.CombinedOutput(); err != nil || strings.Contains(string(output), "gr_admin_") {
			t.Fatalf("%s: %v: %s", script, err, output)
		}
	}
	want := func(step, wantSettings, wantKey string) {
		t.Helper()
		if read(settings) != wantSettings || read(key) != wantKey {
			t.Errorf("after %s the settings are %q, and the key's file %q", step, read(settings), read(key))
		}
	}
	shipped := read("griddle.env")
	must(os.MkdirAll(filepath.Dir(settings), 0o755))
	must(os.WriteFile(settings, []byte(shipped), 0o600))

	run("postinst", "configure")
	made := read(key)
	if info, err := os.Stat(key); err != nil || info.Mode().Perm() != 0o600 || !strings.HasPrefix(made, "GRIDDLE_ADMIN_KEY=gr_admin_") {
		t.Fatalf("the key's file holds %q: %v, %v", made, info, err)
	}
	run("postinst", "configure", "1.0")
	want("an upgrade", shipped, made)
	run("postrm", "remove")
	want("a removal", shipped, made)
	run("postrm", "purge")
	want("a purge", shipped, "")

	const chosen = "GRIDDLE_ADMIN_KEY=chosen-by-the-operator\n"
	must(os.WriteFile(settings, []byte(shipped+chosen), 0o600))
	run("postinst", "configure")
	want("an install with a chosen key", shipped+chosen, "")

	must(os.WriteFile(settings, []byte(shipped+made), 0o600))
	run("postinst", "configure", "0.1")
	want("an upgrade with a generated key in the settings", shipped, made)
}
