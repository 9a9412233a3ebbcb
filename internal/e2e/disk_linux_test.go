package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFullDisk(t *testing.T) {
	if output, err := exec.Command("unshare", "-Urm", "true").CombinedOutput(); err != nil {
		t.Skipf("this machine gives a process no mounts of its own: %s", output)
	}
	// The server has a small disk of its own, which only it can see.
	dir, plain := t.TempDir(), griddle(t)
	command := exec.Command("unshare", "-Urm", "sh", "-c", `mount -t tmpfs -o size=64m none "$1" && exec "$2" serve --data "$1"`, "sh", dir, plain.Path)
	command.Env = plain.Env
	server := serve(t, command)
	server.createShop(t)
	server.fill(t, 0, 2)

	ballast := filepath.Join(fmt.Sprintf("/proc/%d/root", command.Process.Pid), dir, "ballast")
	if err := os.WriteFile(ballast, make([]byte, 64<<20), 0o600); err == nil {
		t.Fatal("the disk did not fill")
	}
	for _, f := range feeds {
		if got, _ := f.send(server.site, 2); got.status != http.StatusServiceUnavailable || !strings.Contains(got.body, "disk is full") {
			t.Errorf("%s on a full disk: %d %s", f.path, got.status, got.body)
		}
	}
	server.holdsOnce(t, 2, 2, 2, 2)

	if err := os.Remove(ballast); err != nil {
		t.Fatal(err)
	}
	server.finish(t, []int{2, 2, 2, 2})
	server.answers(t)
}
