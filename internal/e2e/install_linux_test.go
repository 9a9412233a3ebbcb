package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/griddlehq/griddle/internal/testenv"
)

const nobody = 65534

func TestInstalling(t *testing.T) {
	testenv.OnlyLong(t)
	if _, err := exec.LookPath("dpkg-deb"); err != nil {
		testenv.Lacks(t, "install dpkg to run this test")
	}
	dir, err := os.MkdirTemp("", "griddle-install-")
	if err != nil || os.Chmod(dir, 0o755) != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	run(t, exec.Command(testenv.Path(t, "packaging/build"), "--quick", dir))
	only := func(pattern string) string {
		found, _ := filepath.Glob(filepath.Join(dir, pattern))
		if len(found) != 1 {
			t.Fatalf("%s matches %v", pattern, found)
		}
		return found[0]
	}

	t.Run("the archive", func(t *testing.T) {
		run(t, exec.Command("tar", "-xf", only("*.tar"), "-C", dir))
		mainJob(t, only("griddle-*/griddle"))
		notices, _ := os.ReadFile(only("griddle-*/THIRD-PARTY-NOTICES"))
		for _, name := range []string{"github.com/spf13/cobra", "preact", "zstd, in the engine"} {
			if !strings.Contains(string(notices), "==== "+name+" ====") {
				t.Errorf("the notices lack %s", name)
			}
		}
	})

	t.Run("the .deb", func(t *testing.T) {
		root := filepath.Join(dir, "root")
		run(t, exec.Command("dpkg-deb", "--raw-extract", only("*.deb"), root))
		configure := exec.Command(root+"/DEBIAN/postinst", "configure")
		configure.Env = append(os.Environ(), "DPKG_ROOT="+root)
		run(t, configure)
		settings, _ := os.ReadFile(root + "/etc/griddle/admin-key.env")
		if !strings.HasPrefix(string(settings), "GRIDDLE_ADMIN_KEY=gr_admin_") {
			t.Errorf("no admin key was made: %s", settings)
		}
		only("root/usr/lib/systemd/system/griddle.service")
		mainJob(t, root+"/usr/bin/griddle")
	})

	t.Run("a git URL", func(t *testing.T) {
		run(t, exec.Command("git", "clone", "--depth=1", "file://"+testenv.Path(t, "."), dir+"/clone"))
		install := exec.Command("go", "install", "-ldflags=-s -w", "./cmd/griddle")
		install.Dir, install.Env = dir+"/clone", append(os.Environ(), "GOBIN="+dir+"/bin")
		run(t, install)
		mainJob(t, dir+"/bin/griddle", "CHDB_LIB_PATH="+only("griddle-*/libchdb.so"))
	})
}

// mainJob turns an access log into an overview, as a user who is not root and has neither Go nor npm.
func mainJob(t *testing.T, program string, environment ...string) {
	home, err := os.MkdirTemp("", "griddle-home-")
	if err != nil || os.Chmod(home, 0o777) != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(home) })
	environment = append(environment, "PATH=", "HOME="+home, "GRIDDLE_ADMIN_KEY="+adminKey, "GRIDDLE_KEY="+adminKey, "GRIDDLE_PROJECT=shop")
	asUser := func(arguments ...string) *exec.Cmd {
		command := exec.Command(program, arguments...)
		command.Dir, command.Env = home, environment
		if os.Getuid() == 0 {
			command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		return command
	}
	server := serve(t, asUser("serve", "--listen", "127.0.0.1:0"))
	environment = append(environment, "GRIDDLE_URL="+string(server.site))
	run(t, asUser("project", "create", "shop"))
	importing := asUser("import", "-")
	importing.Stdin = strings.NewReader(strings.Repeat(
		`192.0.2.1 - - [01/Mar/2026:10:00:00 +0000] "GET /pricing HTTP/1.1" 200 512 "-" "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"`+"\n", 3))
	run(t, importing)
	same(t, "views", gjson.Get(run(t, asUser("query", "overview", "--range", "all", "--json")), "data.views").Int(), 3)
	server.terminate(t)
}
