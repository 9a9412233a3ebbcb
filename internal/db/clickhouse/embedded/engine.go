package embedded

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"

	"github.com/griddlehq/griddle/internal/base/filelock"
)

// ErrInUse means that another process has the data folder open.
var ErrInUse = errors.New("another Griddle is using this data folder; stop it, or choose another folder")

//go:embed config.xml
var serverConfig []byte

// process is the library's global state: it loads once, and runs one engine at a time.
var process struct {
	sync.Mutex
	bound  bool
	engine *engine
}

// engine is ClickHouse running on one folder, shared by the DBs open on it.
type engine struct {
	dir       string
	arguments []string
	lock      io.Closer
	// anchor is never used. The engine stops when its last connection closes.
	anchor *session
	users  int // Guarded by process.
}

func acquireEngine(ctx context.Context, options Options) (*engine, error) {
	// With a relative path, syncing a part's folder fails.
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return nil, err
	}
	process.Lock()
	defer process.Unlock()
	if !process.bound {
		if err := load(ctx, options.Progress); err != nil {
			return nil, err
		}
		process.bound = true
	}
	if process.engine == nil {
		if process.engine, err = startEngine(dir, options.MemoryLimit); err != nil {
			return nil, fmt.Errorf("open %s: %w", dir, err)
		}
	}
	if process.engine.dir != dir {
		return nil, fmt.Errorf("open %s: a process can have one data folder open, and this one has %s", dir, process.engine.dir)
	}
	process.engine.users++
	return process.engine, nil
}

func startEngine(dir string, memoryLimit uint64) (*engine, error) {
	home := filepath.Join(dir, "clickhouse")
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, err
	}
	lock, err := filelock.Try(filepath.Join(home, "griddle.lock"))
	if errors.Is(err, filelock.ErrHeld) {
		return nil, ErrInUse
	}
	if err != nil {
		return nil, err
	}
	// Without a config file of its own, the engine reads ./config.xml.
	config := filepath.Join(home, "config.xml")
	started := &engine{dir: dir, lock: lock}
	started.arguments = []string{"clickhouse", "--path=" + home, "--config-file=" + config, "--", "--users_config=" + config}
	if memoryLimit > 0 {
		started.arguments = append(started.arguments, "--max_server_memory_usage="+strconv.FormatUint(memoryLimit, 10))
	}
	if err = os.WriteFile(config, serverConfig, 0o600); err == nil {
		started.anchor, err = started.connect()
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return started, nil
}

func (e *engine) connect() (*session, error) {
	var pins runtime.Pinner
	defer pins.Unpin()
	argv := make([]*byte, len(e.arguments)+1)
	for i, argument := range e.arguments {
		argv[i] = cString(&pins, argument)
	}
	handle := chdb.connect(int32(len(e.arguments)), argv)
	if handle == nil {
		return nil, errors.New("the ClickHouse engine did not start; it gave its reason on standard error")
	}
	return handle, nil
}

func (e *engine) release() error {
	process.Lock()
	defer process.Unlock()
	if e.users--; e.users > 0 {
		return nil
	}
	chdb.closeConnection(e.anchor)
	process.engine = nil
	return e.lock.Close()
}
