package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
)

// replicasVariable is set by .ci/replicas, which names the servers and the clusters.
const replicasVariable = "GRIDDLE_TEST_REPLICAS"

// host is a ClickHouse server on this machine, which a test may stop and kill.
type host struct {
	DSN string `json:"dsn"`
	PID int    `json:"pid"`
}

var sharedHosts = sync.OnceValues(func() (map[string]*host, error) {
	var running struct{ Servers map[string]*host }
	err := json.Unmarshal([]byte(os.Getenv(replicasVariable)), &running)
	return running.Servers, err
})

func replicaHosts(t *testing.T) map[string]*host {
	t.Helper()
	if os.Getenv(replicasVariable) == "" {
		t.Skip("it needs replicas: run it through .ci/replicas")
	}
	hosts, err := sharedHosts()
	if err != nil {
		t.Fatal(err)
	}
	return hosts
}

func (h *host) in(cluster string) chtest.Cluster { return chtest.Cluster{DSN: h.DSN, Name: cluster} }

func (h *host) exec(t *testing.T, sql string) {
	t.Helper()
	ctx := context.Background()
	db, err := remote.Open(ctx, remote.Options{DSN: h.DSN, Database: "default"})
	if err == nil {
		defer func() { _ = db.Close() }()
		err = db.Exec(ctx, clickhouse.Statement{SQL: sql})
	}
	if err != nil {
		t.Errorf("%s: %v", sql, err)
	}
}

// fault harms a host, and gives the function that undoes it.
type fault struct {
	name  string
	cause func(*host, *testing.T) (heal func())
}

var stall, lag, kill = fault{"stalled", (*host).stall}, fault{"lagging", (*host).lag}, fault{"killed", (*host).kill}

// strike also heals when the test ends.
func (f fault) strike(t *testing.T, h *host) (heal func()) {
	heal = sync.OnceFunc(f.cause(h, t))
	t.Cleanup(heal)
	return heal
}

func (h *host) signal(t *testing.T, signal syscall.Signal) {
	if err := syscall.Kill(h.PID, signal); err != nil {
		t.Errorf("signal %s: %v", h.DSN, err)
	}
}

func (h *host) stall(t *testing.T) func() {
	h.signal(t, syscall.SIGSTOP)
	return func() { h.signal(t, syscall.SIGCONT) }
}

func (h *host) lag(t *testing.T) func() {
	h.exec(t, "SYSTEM STOP FETCHES")
	return func() { h.exec(t, "SYSTEM START FETCHES") }
}

// kill heals by starting the server again as it was started, until this process ends.
func (h *host) kill(t *testing.T) func() {
	read := func(file string) []string {
		content, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", h.PID, file))
		if err != nil {
			t.Fatal(err)
		}
		return strings.Split(strings.TrimSuffix(string(content), "\x00"), "\x00")
	}
	arguments, environment := read("cmdline"), read("environ")
	h.signal(t, syscall.SIGKILL)
	eventually(t, "the server has let go of its files", func() bool {
		threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", h.PID))
		return len(threads) <= 1 && !h.listens()
	})
	return func() {
		command := exec.Command(arguments[0], arguments[1:]...)
		command.Env, command.Stderr, command.SysProcAttr = environment, os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		started := make(chan error)
		go func() {
			// That signal comes when this thread ends.
			runtime.LockOSThread()
			// Without a terminal, the engine aborts when a connection is reset.
			lifeline, terminal, err := pty.Open()
			if command.Stdin = terminal; err == nil {
				err = command.Start()
			}
			if started <- err; err == nil {
				_, _, _ = command.Wait(), lifeline.Close(), terminal.Close()
			}
		}()
		if err := <-started; err != nil {
			t.Fatal(err)
		}
		h.PID = command.Process.Pid
		eventually(t, "the server listens", h.listens)
	}
}

func (h *host) listens() bool {
	connection, err := net.Dial("tcp", strings.TrimPrefix(h.DSN, "clickhouse://"))
	if err == nil {
		_ = connection.Close()
	}
	return err == nil
}
