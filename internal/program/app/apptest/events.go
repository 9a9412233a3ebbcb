package apptest

import (
	"net/http"
	"strings"

	"github.com/griddlehq/griddle/internal/store/event"
)

// Events is the project's export: every event, in time order.
func (p *Project) Events() []event.Input {
	p.server.t.Helper()
	lines := strings.Split(strings.TrimSpace(p.Call(http.MethodGet, "/export", nil).Want(http.StatusOK, `{"exported":`).Body), "\n")
	events := make([]event.Input, len(lines)-1)
	for i := range events {
		var err error
		if events[i], err = event.Decode(lines[i]); err != nil {
			p.server.t.Fatalf("line %d of the export: %v", i+1, err)
		}
	}
	return events
}
