package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

const (
	// readyTimeout lets a read move away from a replica that has stalled.
	readyTimeout = 8 * time.Second
	// readySQL reads a table, so that on a cluster it takes every shard.
	readySQL = "SELECT count() FROM schema_migrations"
)

func (s *Server) healthRoutes() {
	s.root.HandleFunc("GET /readyz", s.ready)
}

// ready answers 200 if the server can read and write, or with ?for=reads if it can read.
func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
	defer cancel()
	w.Header().Set("Cache-Control", "no-store")
	_, err := s.DB.Query(ctx, clickhouse.Statement{SQL: readySQL, Tag: "server.ready"}, func(clickhouse.Row) error { return nil })
	if err == nil && r.URL.Query().Get("for") != "reads" {
		// Every write begins with a lock. Nobody else waits for this one.
		err = s.DB.Locked(ctx, "ready/"+rand.Text(), func(context.Context) error { return nil })
	}
	if err != nil {
		s.Log.WarnContext(ctx, "not ready", "error", err)
		s.writeError(w, r, unavailable(cmp.Or(clickhouse.Outage(err), "the database does not answer")))
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}
