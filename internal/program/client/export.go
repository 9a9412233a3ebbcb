package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"

	"github.com/griddlehq/griddle/internal/ops/exporter"
	"github.com/griddlehq/griddle/internal/store/event"
)

// ExportWindow bounds an export by RFC 3339 instants or dates. Each field may be empty.
type ExportWindow struct {
	From, To string
	// Timezone is that of dates, if not the project's.
	Timezone string
}

// ExportEvents yields a project's events in time order. It ends with an error
// unless every one of them came.
func (c *Client) ExportEvents(ctx context.Context, project string, window ExportWindow) iter.Seq2[event.Input, error] {
	return func(yield func(event.Input, error) bool) {
		query := url.Values{}
		for name, value := range map[string]string{"from": window.From, "to": window.To, "timezone": window.Timezone} {
			if value != "" {
				query.Set(name, value)
			}
		}
		response, err := c.Send(ctx, http.MethodGet, ProjectPath(project, "/export?"+query.Encode()), "", nil)
		if err != nil {
			yield(event.Input{}, err)
			return
		}
		defer func() { _ = response.Body.Close() }()
		exporter.ReadStream(response.Body)(yield)
	}
}
