package server

import (
	"context"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/griddlehq/griddle/internal/ops/backup"
	"github.com/griddlehq/griddle/internal/store/project"
)

func (s *Server) backupRoutes() {
	serverRoute(s, route{
		ID: "get-backup", Method: http.MethodGet, Path: "/v1/backup", Needs: project.Admin,
		Summary: "Stream a backup of every project, for griddle restore",
	}, func(ctx context.Context, _ project.Caller, _ *none) (func(huma.Context), error) {
		source := backup.Source{DB: s.DB, Projects: s.Projects, Indexes: s.Indexes, Version: s.Version}
		return s.stream(ctx, "application/zstd", func(w io.Writer) error {
			return s.keepingRows(ctx, func(ctx context.Context) error { return source.Write(ctx, w) })
		}), nil
	})
}
