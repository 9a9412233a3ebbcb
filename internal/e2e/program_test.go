package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"
	"testing"
)

var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "griddle-e2e-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

var buildProgram = sync.OnceValues(func() (string, error) {
	program := filepath.Join(scratch, "griddle")
	if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", program, "github.com/griddlehq/griddle/cmd/griddle").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return program, nil
})

// griddle is a call of the real program, with the admin key.
func griddle(t *testing.T, arguments ...string) *exec.Cmd {
	t.Helper()
	program, err := buildProgram()
	if err != nil {
		t.Fatal(err)
	}
	command := exec.Command(program, arguments...)
	command.Env = append(os.Environ(), "GRIDDLE_ADMIN_KEY="+adminKey, "GRIDDLE_KEY="+adminKey, "GRIDDLE_LISTEN=127.0.0.1:0")
	return command
}

func run(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

func fails(t *testing.T, command *exec.Cmd, message string) {
	t.Helper()
	if output, err := command.CombinedOutput(); err == nil || !bytes.Contains(output, []byte(message)) {
		t.Errorf("%s: got %v and %s, want a failure that says %q", command, err, output, message)
	}
}

// process is a server. It is killed when the test ends.
type process struct {
	site
	command *exec.Cmd
	exited  chan struct{}

	mutex  sync.Mutex
	output []byte
}

func (p *process) Write(text []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.output = append(p.output, text...)
	return len(text), nil
}

func (p *process) log() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return string(p.output)
}

func launch(t *testing.T, command *exec.Cmd) *process {
	t.Helper()
	p := &process{command: command, exited: make(chan struct{})}
	command.Stdout, command.Stderr = p, p
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = command.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		if p.kill(); t.Failed() {
			t.Logf("%s wrote:\n%.4000s", command, p.log())
		}
	})
	return p
}

var servingAt = regexp.MustCompile(`serving.*?(https?://[\d.:]+)`)

func serve(t *testing.T, command *exec.Cmd) *process {
	t.Helper()
	p := launch(t, command)
	eventually(t, "the server serves", func() bool {
		select {
		case <-p.exited:
			t.Fatal("the server ended as it started")
		default:
		}
		return servingAt.MatchString(p.log())
	})
	p.site = site(servingAt.FindStringSubmatch(p.log())[1])
	return p
}

func (p *process) kill() {
	_ = p.command.Process.Kill()
	<-p.exited
}

func (p *process) terminate(t *testing.T) {
	t.Helper()
	_ = p.command.Process.Signal(syscall.SIGTERM)
	if <-p.exited; !p.command.ProcessState.Success() {
		t.Fatalf("after SIGTERM: %v", p.command.ProcessState)
	}
}
