package server

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

// stalledStream is how long a reader that takes nothing may hold a database connection.
const stalledStream = 5 * time.Minute

// stream is a reply of any length. A failure before its first byte is answered as any other.
func (s *Server) stream(ctx context.Context, contentType string, write func(io.Writer) error) func(huma.Context) {
	return func(reply huma.Context) {
		request, w := humago.Unwrap(reply)
		w.Header().Set("Content-Type", contentType)
		out := &patientWriter{ResponseWriter: w}
		switch err := write(out); {
		case err == nil:
		case !out.started:
			s.writeError(w, request, err)
		default:
			if ctx.Err() == nil {
				s.Log.ErrorContext(ctx, "a reply broke off", "route", request.Pattern, "project", request.PathValue("project"), "error", err)
			}
			// Break the connection, or a part would pass for the whole.
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		}
	}
}

// patientWriter lets a reply take any time, as long as it keeps moving.
type patientWriter struct {
	http.ResponseWriter
	started bool
}

func (w *patientWriter) Write(p []byte) (int, error) {
	w.started = true
	// A writer that cannot set deadlines still writes.
	connection := http.NewResponseController(w.ResponseWriter)
	_ = connection.SetWriteDeadline(time.Now().Add(stalledStream))
	defer func() { _ = connection.SetWriteDeadline(time.Time{}) }()
	return w.ResponseWriter.Write(p)
}
