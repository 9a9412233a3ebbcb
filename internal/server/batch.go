package server

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/sync/errgroup"

	"github.com/griddlehq/griddle/internal/project"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/safely"
)

const (
	maxBatchQueries = 50
	// ConcurrentBatchQueries is how many run at once. Planning a statement takes
	// one core, and is half the time of one that reads buckets.
	ConcurrentBatchQueries = 3
)

type batchQuery struct {
	Route string          `json:"route" example:"/web/overview"`
	Query json.RawMessage `json:"query" doc:"What that route takes."`
}

// batchFailure stands in the place of a query's reply.
type batchFailure struct {
	Error *huma.ErrorModel `json:"error"`
}

func (s *Server) batchRoutes() {
	projectRoute(s, route{
		ID: "batch", Method: http.MethodPost, Path: "/batch", Needs: project.Read, Shared: true, Pinned: true,
		Summary: "Answer several queries from one state of the data",
	}, func(ctx context.Context, caller project.Caller, in *body[[]batchQuery]) ([]any, error) {
		if len(in.Body) > maxBatchQueries {
			return nil, huma.Error422UnprocessableEntity(fmt.Sprintf("a batch takes at most %d queries, not %d", maxBatchQueries, len(in.Body)))
		}
		from, replies := s.newReading(ctx, caller), make([]any, len(in.Body))
		var group errgroup.Group
		group.SetLimit(ConcurrentBatchQueries)
		for i, item := range in.Body {
			group.Go(func() error {
				err := safely.Run(func() (err error) {
					replies[i], err = s.answer(ctx, from, item)
					return err
				})
				if err != nil {
					replies[i] = batchFailure{s.worded(ctx, err)}
				}
				return nil
			})
		}
		return replies, group.Wait()
	})
}

func (s *Server) answer(ctx context.Context, from *reading, item batchQuery) (any, error) {
	read, known := s.reads[item.Route]
	if !known {
		return nil, query.Invalidf("route", "%q is not one of %s", item.Route, strings.Join(slices.Sorted(maps.Keys(s.reads)), ", "))
	}
	if err := read.admit(from.caller); err != nil {
		return nil, err
	}
	return read.answer(ctx, from, item.Query)
}
