package metering

import (
	"cmp"
	"context"

	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/store/usage"
)

// maxPage is how many records one page may have.
const maxPage = 10_000

// RecordsRequest asks for a page of records, in order of time and then of arrival.
type RecordsRequest struct {
	Request
	Limit  int    `json:"limit,omitempty" doc:"The default is 100."`
	Cursor string `json:"cursor,omitempty" doc:"The last page's next_cursor. Send the rest of the request as it was."`
}

// Records answers a RecordsRequest.
func (m *Meter) Records(ctx context.Context, request RecordsRequest) (usage.Page, error) {
	picked, err := m.selection(ctx, "records", request.Request)
	if err != nil {
		return usage.Page{}, err
	}
	limit, filter := cmp.Or(request.Limit, defaultLimit), picked.filter
	if limit < 1 || limit > maxPage {
		return usage.Page{}, query.Invalidf("limit", "takes 1 to %d, not %d", maxPage, limit)
	}
	if len(picked.metrics) > 0 {
		filter = picked.of(picked.metrics)
	}
	return picked.source.Records(ctx, picked.window, filter, limit, request.Cursor)
}
