package client

import (
	"context"
	"net/http"

	"github.com/griddlehq/griddle/internal/ingest"
)

// WriteEvents sends events, one JSON object a line, and returns once they are durable.
func (c *Client) WriteEvents(ctx context.Context, project string, ndjson []byte) (ingest.Receipt, error) {
	var receipt ingest.Receipt
	err := c.exchange(ctx, http.MethodPost, ProjectPath(project, "/events"), "application/x-ndjson", ndjson, &receipt)
	return receipt, err
}
