package server

import (
	"crypto/subtle"
	"net/http"

	"github.com/griddlehq/griddle/internal/store/project"
)

func (s *Server) metricsRoutes() {
	s.root.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		if !s.hasMetricsKey(r) {
			if _, err := s.authorize(route{ID: "metrics", Needs: project.Admin}, r); err != nil {
				s.writeError(w, r, err)
				return
			}
		}
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		w.Header().Set("Cache-Control", "no-store")
		s.Metrics.Write(w)
	})
}

func (s *Server) hasMetricsKey(r *http.Request) bool {
	return s.MetricsKey != "" && subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+s.MetricsKey)) == 1
}
