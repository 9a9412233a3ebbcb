// Package capture is what the routes for other people's SDKs share: reading a
// body, knowing who sent it, naming a visitor who has no id, and storing events.
package capture

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/griddlehq/griddle/internal/api/admission"
	"github.com/griddlehq/griddle/internal/store/event"
	"github.com/griddlehq/griddle/internal/store/ingest"
	"github.com/griddlehq/griddle/internal/store/project"
)

// Intake is what a capture route works with.
type Intake struct {
	Projects  *project.Store
	Admission *admission.Control
	Events    *event.Store
	Salts     *Salts
	Proxies   Proxies
	Log       *slog.Logger
}

// Authorize finds the project that a token may send events to.
func (in *Intake) Authorize(r *http.Request, token string) (project.Caller, error) {
	if token == "" {
		return project.Caller{}, Refuse(http.StatusUnauthorized, "the request has no token; use the project's capture key")
	}
	caller, err := in.Admission.AuthenticateToken(r.Context(), token)
	if err != nil {
		return project.Caller{}, err
	}
	if !caller.Can(project.Capture) {
		return project.Caller{}, Refuse(http.StatusUnauthorized, "a key of kind %s is no token; use the project's capture key", caller.Kind)
	}
	return caller, nil
}

// Write stores events as event.Store.Write does, and goes on if the sender hangs
// up, as a page that is closing does. It takes its time if the sender is unhurried.
func (in *Intake) Write(ctx context.Context, projectID uint64, events []event.Input, unhurried bool) (ingest.Receipt, error) {
	done, err := in.Projects.BeginWrite(projectID)
	if err != nil {
		return ingest.Receipt{}, Refuse(http.StatusUnauthorized, "%v", err)
	}
	defer done()
	if unhurried {
		return in.Events.WriteUnhurried(context.WithoutCancel(ctx), projectID, events)
	}
	return in.Events.Write(context.WithoutCancel(ctx), projectID, events)
}

// FromPage reports whether a browser made the request. Nobody there waits for the answer, as a server's SDK may when it flushes.
func FromPage(r *http.Request) bool { return r.Header.Get("Origin") != "" }

// Visitors names the visitors of a project who bring no id, for today on the
// project's clock, so that a day's visitors are each counted once.
func (in *Intake) Visitors(ctx context.Context, p project.Project) (Visitors, error) {
	end, err := endOfDay(time.Now(), p.Timezone)
	if err != nil {
		return Visitors{}, err
	}
	salt, err := in.Salts.until(context.WithoutCancel(ctx), end)
	if err != nil {
		return Visitors{}, fmt.Errorf("get the day's visitor salt: %w", err)
	}
	return Visitors{daySalt: salt, projectSalt: p.Salt}, nil
}
