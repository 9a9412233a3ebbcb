package server

import (
	"cmp"
	"context"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/ops/exporter"
	"github.com/griddlehq/griddle/internal/ops/importer"
	"github.com/griddlehq/griddle/internal/store/event"
	"github.com/griddlehq/griddle/internal/store/ingest"
	"github.com/griddlehq/griddle/internal/store/project"
)

func (s *Server) transferRoutes() {
	projectRoute(s, route{
		ID: "import-events", Method: http.MethodPost, Path: "/import", Needs: project.Write, MaxBody: maxDataBytes,
		Summary: "Store events, naming the visitor of each that has $ip and no distinct_id by a salted hash",
	}, s.importEvents)
	projectRoute(s, route{
		ID: "export-events", Method: http.MethodGet, Path: "/export", Needs: project.Read,
		Summary: `Stream events as NDJSON in time order; only a whole export ends with {"exported":COUNT}`,
	}, s.exportEvents)
}

func (s *Server) importEvents(ctx context.Context, caller project.Caller, in *envelope) (ingest.Receipt, error) {
	items, err := in.items()
	if err != nil {
		return ingest.Receipt{}, err
	}
	var undecoded ingest.Receipt
	events, lines := make([]event.Input, 0, len(items)), make([]int, 0, len(items))
	for _, item := range items {
		if decoded, err := event.Decode(item.JSON); err != nil {
			undecoded.Reject(item.Line, err)
		} else {
			events, lines = append(events, decoded), append(lines, item.Line)
		}
	}
	receipt, err := importer.Store(ctx, s.Events, caller.Project.ID, caller.Project.Salt, events)
	for i, rejection := range receipt.Rejected {
		receipt.Rejected[i].Line = lines[rejection.Line-1]
	}
	receipt.Add(undecoded)
	return receipt, err
}

type exportRequest struct {
	From     string `query:"from" doc:"An RFC 3339 instant, or a date for the start of that local day"`
	To       string `query:"to" doc:"Like from, and not included"`
	Timezone string `query:"timezone" doc:"The zone of dates; default the project's"`
}

// window leaves a bound that was not given zero.
func (r *exportRequest) window(projectZone string) (w calendar.Window, err error) {
	zone, err := calendar.LoadZone(cmp.Or(r.Timezone, projectZone))
	if err != nil {
		return w, query.Invalidf("timezone", "%v", err)
	}
	if r.From != "" {
		if w.From, err = calendar.ParseBound(r.From, zone); err != nil {
			return w, query.Invalidf("from", "%v", err)
		}
	}
	if r.To != "" {
		if w.To, err = calendar.ParseBound(r.To, zone); err != nil {
			return w, query.Invalidf("to", "%v", err)
		}
		if !w.To.After(w.From) {
			return w, query.Invalidf("to", "must be after from")
		}
	}
	return w, nil
}

func (s *Server) exportEvents(ctx context.Context, caller project.Caller, in *exportRequest) (func(huma.Context), error) {
	window, err := in.window(caller.Project.Timezone)
	if err != nil {
		return nil, err
	}
	events := func(yield func(event.Input, error) bool) {
		wanted := true
		err := s.Events.Export(ctx, caller.Project.ID, window.From, window.To, func(in event.Input) error {
			if wanted = yield(in, nil); !wanted {
				return context.Canceled
			}
			return nil
		})
		if err != nil && wanted {
			yield(event.Input{}, err)
		}
	}
	return s.stream(ctx, "application/x-ndjson", func(w io.Writer) error { return exporter.WriteStream(w, events) }), nil
}
