// Package testserver runs a real ClickHouse server on loopback, for tests and
// benchmarks only: its default user has no password.
//
// The server is the embedded engine's library in a child process, which is this
// same program started again. It ends when its parent does, and leaves no file.
//
// Unlike a packaged server, it aborts when a native connection ends in an error:
// a refused login, or a reset. A test that causes one needs a server of its own.
package testserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/griddlehq/griddle/internal/clickhouse/embedded"
)

const (
	// childVariable holds the server's folder, in the child alone.
	childVariable = "GRIDDLE_TEST_SERVER_DIR"
	host          = "127.0.0.1"
	// listenForever opens the native port last, so that it tells when both are open.
	listenForever = "SYSTEM START LISTEN HTTP; SYSTEM START LISTEN TCP; SELECT sum(sleep(1)) FROM system.numbers SETTINGS max_block_size = 1"
	// startAttempts allows for another process taking a port between its choice and its use.
	startAttempts = 3
)

// Server is a running ClickHouse.
type Server struct {
	// NativeAddress and HTTPAddress are HOST:PORT.
	NativeAddress, HTTPAddress string

	lifeline io.Closer
	exited   chan struct{}
}

// DSN reaches the server over the native protocol, as a user who may do anything.
func (s *Server) DSN() string { return "clickhouse://" + s.NativeAddress }

// HTTPDSN is DSN over HTTP.
func (s *Server) HTTPDSN() string { return "http://" + s.HTTPAddress }

// Close ends the server and removes its data.
func (s *Server) Close() {
	_ = s.lifeline.Close()
	<-s.exited
}

// Start returns once the server takes connections.
func Start(ctx context.Context, users ...User) (server *Server, err error) {
	for range startAttempts {
		if server, err = start(ctx, users); err == nil {
			return server, nil
		}
	}
	return nil, fmt.Errorf("start a ClickHouse server: %w", err)
}

func start(ctx context.Context, users []User) (*Server, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	ports, err := freePorts(ctx, 2)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "griddle-server-")
	if err != nil {
		return nil, err
	}
	server := &Server{NativeAddress: net.JoinHostPort(host, ports[0]), HTTPAddress: net.JoinHostPort(host, ports[1]), exited: make(chan struct{})}
	child := exec.CommandContext(context.WithoutCancel(ctx), program, "--listen_host="+host, "--tcp_port="+ports[0], "--http_port="+ports[1])
	child.Env, child.Stderr = append(os.Environ(), childVariable+"="+dir), os.Stderr
	server.lifeline, err = child.StdinPipe()
	if err = errors.Join(err, writeConfig(dir, users)); err == nil {
		err = child.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	go func() {
		_ = child.Wait()
		_ = os.RemoveAll(dir)
		close(server.exited)
	}()
	if err := server.awaitListening(ctx); err != nil {
		server.Close()
		return nil, err
	}
	return server, nil
}

func freePorts(ctx context.Context, count int) (ports []string, err error) {
	for range count {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", host+":0")
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }()
		_, port, _ := net.SplitHostPort(listener.Addr().String())
		ports = append(ports, port)
	}
	return ports, nil
}

func (s *Server) awaitListening(ctx context.Context) error {
	for {
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.NativeAddress); err == nil {
			return conn.Close()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.exited:
			return errors.New("it ended; its reason is on standard error")
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// The child turns into the server here, so that no main or TestMain need know.
func init() {
	if dir := os.Getenv(childVariable); dir != "" {
		fmt.Fprintln(os.Stderr, "the ClickHouse server ended:", serve(dir))
		os.Exit(1)
	}
}

func serve(dir string) error {
	// Ctrl-C reaches the whole group. The parent's end is what ends this process.
	signal.Ignore(os.Interrupt)
	// The engine writes to clients that have hung up, and Go lets that signal end a process when it comes on a C thread.
	signal.Ignore(syscall.SIGPIPE)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		_ = os.RemoveAll(dir)
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}()
	path := filepath.Join(dir, configFile)
	arguments := append(os.Args[1:], "--path="+dir, "--config-file="+path, "--query="+listenForever, "--", "--users_config="+path)
	return embedded.RunCommandLine(context.Background(), arguments)
}
