// Package testserver runs real ClickHouse servers on loopback, for tests and
// benchmarks only: their default user has no password.
//
// A server is the embedded engine's library in a child process, which is this
// same program started again. It ends when its parent does, and leaves no file.
package testserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"time"

	"github.com/creack/pty"
)

const (
	host = "127.0.0.1"
	// ClusterName is that of the cluster which servers that were started together make.
	ClusterName = "shards"

	// startAttempts allows for another process taking a port between its choice and its use.
	startAttempts = 3
)

// Server is a running ClickHouse.
type Server struct {
	// NativeAddress and HTTPAddress are HOST:PORT.
	NativeAddress, HTTPAddress string

	dir, nativePort, httpPort string
	process                   *os.Process
	lifeline                  io.Closer
	exited                    chan struct{}
}

// DSN reaches the server over the native protocol, as a user who may do anything.
func (s *Server) DSN() string { return "clickhouse://" + s.NativeAddress }

// HTTPDSN is DSN over HTTP.
func (s *Server) HTTPDSN() string { return "http://" + s.HTTPAddress }

// Kill ends the server as a crash would, and keeps its data for Run.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Kill()
		<-s.exited
		_ = s.lifeline.Close()
	}
}

// Close ends the server and removes its data.
func (s *Server) Close() {
	s.Kill()
	_ = os.RemoveAll(s.dir)
}

// Start returns once a server takes connections.
func Start(ctx context.Context, users ...User) (*Server, error) {
	servers, err := StartShards(ctx, 1, users...)
	if err != nil {
		return nil, err
	}
	return servers[0], nil
}

// StartShards starts servers that are each one shard of ClusterName.
func StartShards(ctx context.Context, count int, users ...User) (servers []*Server, err error) {
	for range startAttempts {
		if servers, err = start(ctx, count, users); err == nil {
			return servers, nil
		}
		for _, server := range servers {
			server.Close()
		}
	}
	return nil, fmt.Errorf("start a ClickHouse server: %w", err)
}

func start(ctx context.Context, count int, users []User) (servers []*Server, err error) {
	ports, err := freePorts(ctx, 2*count)
	if err != nil {
		return nil, err
	}
	for i := range count {
		s := &Server{nativePort: ports[i], httpPort: ports[count+i]}
		s.NativeAddress, s.HTTPAddress = net.JoinHostPort(host, s.nativePort), net.JoinHostPort(host, s.httpPort)
		if s.dir, err = os.MkdirTemp("", "griddle-server-"); err != nil {
			return servers, err
		}
		servers = append(servers, s)
		if err := writeConfig(s.dir, config{Users: users, ShardPorts: ports[:count]}); err != nil {
			return servers, err
		}
		if err := s.Run(ctx); err != nil {
			return servers, err
		}
	}
	return servers, nil
}

// Run starts a server that was killed, on the same data and ports.
func (s *Server) Run(ctx context.Context) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	child := exec.CommandContext(context.WithoutCancel(ctx), program, "--listen_host="+host, "--tcp_port="+s.nativePort, "--http_port="+s.httpPort)
	child.Env, child.Stderr = append(os.Environ(), childVariable+"="+s.dir), os.Stderr
	// Unless it is interactive, which takes a terminal, the engine aborts when any
	// connection ends in an error, such as a reset (ClickHouse issue 115666).
	lifeline, terminal, err := pty.Open()
	if err != nil {
		return err
	}
	defer func() { _ = terminal.Close() }()
	child.Stdin = terminal
	if err := child.Start(); err != nil {
		return errors.Join(err, lifeline.Close())
	}
	exited := make(chan struct{})
	s.process, s.lifeline, s.exited = child.Process, lifeline, exited
	go func() {
		_ = child.Wait()
		close(exited)
	}()
	return s.awaitListening(ctx)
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
