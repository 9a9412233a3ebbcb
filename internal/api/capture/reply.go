package capture

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/rs/cors"

	"github.com/griddlehq/griddle/internal/api/admission"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/store/ingest"
	"github.com/griddlehq/griddle/internal/store/project"
)

// Refusal is an error whose reason the sender may read.
type Refusal struct {
	Status int
	Reason string
}

func (r *Refusal) Error() string { return r.Reason }

// Refuse makes a Refusal.
func Refuse(status int, format string, arguments ...any) error {
	return &Refusal{Status: status, Reason: fmt.Sprintf(format, arguments...)}
}

// anyOrigin mirrors the origin, since browsers refuse "*" for a request with
// credentials, such as a beacon. That is safe because no cookie grants anything.
var anyOrigin = cors.New(cors.Options{
	AllowOriginFunc:  func(string) bool { return true },
	AllowedMethods:   []string{http.MethodGet, http.MethodPost},
	AllowedHeaders:   []string{"*"},
	ExposedHeaders:   []string{"Retry-After"},
	AllowCredentials: true,
	MaxAge:           7200,
})

// Mux is where routes are served.
type Mux interface {
	Mount(pattern string, handler http.Handler)
}

// Handler answers a request, unless it returns an error.
type Handler func(http.ResponseWriter, *http.Request) error

// Route serves a path to pages of any origin.
func (in *Intake) Route(mux Mux, method, path string, handle Handler) {
	mux.Mount(method+" "+path, anyOrigin.Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := handle(w, r); err != nil {
			in.fail(w, r, err)
		}
	})))
	mux.Mount("OPTIONS "+path, http.HandlerFunc(anyOrigin.HandlerFunc))
}

// dropsOn429 holds for the routes of posthog-js, the script tag and posthog-go's newer protocol.
func dropsOn429(r *http.Request) bool {
	return strings.TrimSuffix(r.URL.Path, "/") == "/e" || strings.HasPrefix(r.URL.Path, "/i/")
}

// fail answers with a problem document. Whatever is not the sender's fault is a
// 503, the one status on which every SDK keeps its events and tries again.
func (in *Intake) fail(w http.ResponseWriter, r *http.Request, err error) {
	refusal, worded := errors.AsType[*Refusal](err)
	limited, isLimited := errors.AsType[*admission.Refusal](err)
	switch {
	case worded:
	case isLimited && dropsOn429(r):
		refusal = &Refusal{http.StatusServiceUnavailable, limited.Error()}
	case isLimited:
		refusal = &Refusal{limited.Status, limited.Error()}
	case errors.Is(err, project.ErrUnknownKey), errors.Is(err, project.ErrTokenExpired):
		refusal = &Refusal{http.StatusUnauthorized, err.Error()}
	case errors.Is(err, ingest.ErrBusy):
		refusal = &Refusal{http.StatusServiceUnavailable, err.Error() + "; send the same request again"}
	default:
		in.Log.ErrorContext(r.Context(), "request failed", "route", r.Pattern, "error", err)
		refusal = &Refusal{http.StatusServiceUnavailable, cmp.Or(clickhouse.Outage(err), "the server failed; its log has the cause")}
	}
	if refusal.Status == http.StatusServiceUnavailable || isLimited {
		w.Header().Set("Retry-After", "1")
	}
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(refusal.Status)
	_ = json.NewEncoder(w).Encode(struct { // It fails only if the sender has gone.
		Title  string `json:"title"`
		Status int    `json:"status"`
		Detail string `json:"detail"`
	}{http.StatusText(refusal.Status), refusal.Status, refusal.Reason})
}
