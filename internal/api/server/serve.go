package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/felixge/httpsnoop"
)

const (
	headerTimeout  = 10 * time.Second
	maxHeaderBytes = 256 << 10
	idleTimeout    = 2 * time.Minute
	// drainTimeout stays under the 30 seconds that Kubernetes waits before it kills.
	drainTimeout = 20 * time.Second
)

// Serve answers requests until ctx ends, then lets those in flight finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	return Serve(ctx, listener, s, s.Log)
}

// Serve is that for any handler.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler:           handler,
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       idleTimeout,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return fmt.Errorf("serve: %w", err)
	case <-ctx.Done():
	}

	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if err := server.Shutdown(draining); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	log.Warn("cancelling the requests that did not finish", "waited", drainTimeout)
	return server.Close()
}

// observe logs a request by its route, since a URL may hold a key, and turns a
// panic into a 500.
func (s *Server) observe(next http.Handler, w http.ResponseWriter, r *http.Request) {
	var reply httpsnoop.Metrics
	reply.Code = http.StatusOK
	defer func() {
		if cause := recover(); cause != nil {
			s.recovered(cause, reply.Written > 0, w, r)
			return
		}
		s.Metrics.Request(r.Pattern, reply.Code, reply.Duration)
		s.Log.DebugContext(r.Context(), "request", "route", r.Pattern, "project", r.PathValue("project"),
			"status", reply.Code, "bytes", reply.Written, "elapsed", reply.Duration)
	}()
	reply.CaptureMetrics(w, func(w http.ResponseWriter) { next.ServeHTTP(withOneStatus(w), r) })
}

// withOneStatus drops the 499 that huma sets when a caller hangs up on a reply
// that has its status already. net/http would log a warning for each.
func withOneStatus(w http.ResponseWriter) http.ResponseWriter {
	var sent bool
	return httpsnoop.Wrap(w, httpsnoop.Hooks{WriteHeader: func(send httpsnoop.WriteHeaderFunc) httpsnoop.WriteHeaderFunc {
		return func(status int) {
			if !sent || status != statusClientClosed {
				send(status)
			}
			sent = true
		}
	}})
}

func (s *Server) recovered(cause any, replying bool, w http.ResponseWriter, r *http.Request) {
	err, _ := cause.(error)
	aborted := errors.Is(err, http.ErrAbortHandler)
	if !aborted {
		s.Log.ErrorContext(r.Context(), "panic", "route", r.Pattern, "cause", cause, "stack", string(debug.Stack()))
	}
	if aborted || replying {
		// Break the connection, so that half a reply is not taken for a whole one.
		panic(http.ErrAbortHandler)
	}
	s.writeError(w, r, errInternal())
}
