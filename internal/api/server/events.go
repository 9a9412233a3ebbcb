package server

import (
	"context"
	"net/http"

	"github.com/griddlehq/griddle/internal/api/admission"
	"github.com/griddlehq/griddle/internal/store/ingest"
	"github.com/griddlehq/griddle/internal/store/project"
)

func (s *Server) eventRoutes() {
	projectRoute(s, route{
		ID: "write-events", Method: http.MethodPost, Path: "/events", Needs: project.Capture, MaxBody: maxDataBytes,
		Summary: "Store events, sent as NDJSON or a JSON array",
	}, s.writeEvents)
	projectRoute(s, route{
		ID: "list-refused-hostnames", Method: http.MethodGet, Path: "/refused_hostnames", Needs: project.Read, FromMemory: true,
		Summary: "List the sites whose events allowed_hostnames has lately kept out",
	}, func(_ context.Context, caller project.Caller, _ *none) (list[admission.RefusedHostname], error) {
		return listOf(s.Admission.RefusedHostnames(caller.Project)), nil
	})
}

// envelope is the input of a route that takes many items. It is left raw, since
// validating it as a whole would let one bad item sink the others.
type envelope struct {
	ContentType string `header:"Content-Type" hidden:"true"`
	RawBody     []byte `contentType:"application/x-ndjson"`
}

func (e *envelope) items() ([]ingest.Item, error) {
	// RawBody is reused after the request, which queued items may outlive.
	return ingest.Split(e.ContentType, string(e.RawBody))
}

func (s *Server) writeEvents(ctx context.Context, caller project.Caller, in *envelope) (ingest.Receipt, error) {
	items, err := in.items()
	if err != nil {
		return ingest.Receipt{}, err
	}
	return s.Events.WriteItems(ctx, caller.Project.ID, items, !caller.Can(project.Write))
}
