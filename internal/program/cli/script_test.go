package cli

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	database "github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"griddle": func() { os.Exit(Main()) }})
}

// TestScripts runs the real command. Beside testscript's own, a script has:
//
//	start ARGS...        runs "griddle ARGS" until it serves; its output so far is stdout.
//	                     It sets GRIDDLE_URL, and GRIDDLE_KEY if a key was printed.
//	terminate            stops that server, and wants a clean exit.
//	exits CODE ARGS...   runs "griddle ARGS", and wants that exit code.
//	capture NAME REGEXP  sets a variable to the first group of a match in stdout.
//
// Until a server is started, GRIDDLE_URL is one that hangs up, at the address $TAKEN.
// $CLICKHOUSE is the DSN of a ClickHouse server, which has the tables shop.orders and logs.hits.
func TestScripts(t *testing.T) {
	mute := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	t.Cleanup(mute.Close)
	// The user has the grants that docs/guides/cluster.md asks for, and no more.
	clickhouse := chtest.NewServer(t, chtest.User{Name: "griddle", Grants: []string{
		"SELECT, INSERT, ALTER, CREATE DATABASE, CREATE TABLE, DROP TABLE, TRUNCATE, OPTIMIZE ON analytics.*",
		"SELECT ON system.parts", "SELECT ON system.projections", "SELECT ON system.projection_parts", "SELECT ON system.mutations",
		"SELECT ON system.parts_columns",
		"SELECT, INSERT, ALTER, CREATE DATABASE, CREATE TABLE, DROP TABLE, TRUNCATE, OPTIMIZE ON sources.*", "SELECT ON logs.hits",
		// These are for docs/guides/rebuild.md.
		"SELECT ON system.merges", "SELECT ON system.processes", "SELECT ON system.disks", "SELECT ON system.storage_policies",
		"SYSTEM FLUSH ASYNC INSERT QUEUE ON *.*", "SELECT, INSERT, ALTER, CREATE TABLE, DROP TABLE, TRUNCATE ON shop.*",
	}})
	for name, table := range map[string]string{
		"shop": "orders ENGINE = MergeTree PARTITION BY id % 2 ORDER BY id AS SELECT number AS id FROM numbers(100)",
		"logs": `hits ENGINE = MergeTree ORDER BY ts AS SELECT toDateTime('2026-03-01', 'UTC') + number * 3600 AS ts,
			concat('c', number % 2) AS customer, number AS bytes, CAST((0, 0), 'Point') AS place FROM numbers(72)`,
	} {
		if err := chtest.Open(t, clickhouse.DSN(), name).Exec(t.Context(), database.Statement{SQL: "CREATE TABLE " + table}); err != nil {
			t.Fatal(err)
		}
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			// These lead to the engine, or to the means of fetching it.
			inherited := regexp.MustCompile(`(?i)^(HOME|XDG_CACHE_HOME|CHDB_LIB_PATH|npm_config_\w+|\w+_proxy|NODE_\w+)=`)
			for _, variable := range os.Environ() {
				if inherited.MatchString(variable) {
					env.Vars = append(env.Vars, variable)
				}
			}
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Setenv("GRIDDLE_URL", mute.URL)
			env.Setenv("CLICKHOUSE", clickhouse.DSNOf("griddle"))
			env.Setenv("TAKEN", mute.Listener.Addr().String())
			env.Values[serverKey{}] = &runningServer{environment: env.Vars}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"start": startServer, "terminate": terminateServer, "exits": wantExitCode, "capture": captureMatch,
		},
	})
}

type serverKey struct{}

type runningServer struct {
	environment []string
	cmd         *exec.Cmd
}

var (
	printedURL = regexp.MustCompile(`(?:url=|"url":"|GRIDDLE_URL=)(http://[\w.:]+)`)
	printedKey = regexp.MustCompile(`GRIDDLE_KEY=(\w+)`)
)

func startServer(ts *testscript.TestScript, _ bool, args []string) {
	server := ts.Value(serverKey{}).(*runningServer)
	cmd := exec.Command("griddle", args...)
	cmd.Dir, cmd.Env = ts.MkAbs("."), server.environment
	for _, name := range []string{"GRIDDLE_ADMIN_KEY", "GRIDDLE_DATA", "GRIDDLE_LISTEN", "GRIDDLE_LOG_JSON"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	output, err := cmd.StdoutPipe()
	ts.Check(err)
	cmd.Stderr = cmd.Stdout
	ts.Check(cmd.Start())
	server.cmd = cmd
	ts.Defer(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })

	for lines := bufio.NewScanner(output); lines.Scan(); {
		_, _ = io.WriteString(ts.Stdout(), lines.Text()+"\n")
		if key := printedKey.FindStringSubmatch(lines.Text()); key != nil {
			ts.Setenv("GRIDDLE_KEY", key[1])
		}
		if url := printedURL.FindStringSubmatch(lines.Text()); url != nil {
			ts.Setenv("GRIDDLE_URL", url[1])
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return
		}
	}
	ts.Fatalf("it ended without serving")
}

func terminateServer(ts *testscript.TestScript, _ bool, _ []string) {
	cmd := ts.Value(serverKey{}).(*runningServer).cmd
	ts.Check(cmd.Process.Signal(syscall.SIGTERM))
	ts.Check(cmd.Wait())
}

func wantExitCode(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec("griddle", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

func captureMatch(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no match for %s in stdout", args[1])
	}
	ts.Setenv(args[0], match[1])
}

func TestEveryFlagOfServeHasAVariable(t *testing.T) {
	for line := range strings.Lines(newServeCommand().Flags().FlagUsages()) {
		if !strings.Contains(line, "[$GRIDDLE_") {
			t.Errorf("no variable: %s", line)
		}
	}
}

func TestTheDemoMovesOffATakenPort(t *testing.T) {
	var addresses [2]*net.TCPAddr
	address := "127.0.0.1:0"
	for i := range addresses {
		listener, err := listenAnywhere(t.Context(), address)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = listener.Close() })
		addresses[i], address = listener.Addr().(*net.TCPAddr), listener.Addr().String()
	}
	if addresses[1].Port == addresses[0].Port || !addresses[1].IP.IsLoopback() {
		t.Errorf("it moved from %v to %v", addresses[0], addresses[1])
	}
}

func TestTablesKeepControlCharactersOffTheTerminal(t *testing.T) {
	var table strings.Builder
	if err := printTable(&table, [][]string{{"PAGE", "VIEWS"}, {"/café", "2"}, {"/\x1b[2J\t\n", "1"}}); err != nil {
		t.Fatal(err)
	}
	const want = `PAGE            VIEWS
/café           2
"/\x1b[2J\t\n"  1
`
	if table.String() != want {
		t.Errorf("got\n%swant\n%s", &table, want)
	}
}
