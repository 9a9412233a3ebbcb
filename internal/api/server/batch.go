package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/sync/errgroup"

	"github.com/griddlehq/griddle/internal/base/safely"
	"github.com/griddlehq/griddle/internal/engine/mvcc"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/store/project"
)

const (
	maxBatchQueries = 50
	// maxBatchReplyBytes bounds the replies, which are all held until the last is made.
	maxBatchReplyBytes = 16 << 20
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
	}, s.answerBatch)
}

func (s *Server) answerBatch(ctx context.Context, caller project.Caller, in *body[[]batchQuery]) ([]json.RawMessage, error) {
	if len(in.Body) > maxBatchQueries {
		return nil, huma.Error422UnprocessableEntity(fmt.Sprintf("a batch takes at most %d queries, not %d", maxBatchQueries, len(in.Body)))
	}
	return inOneState(ctx, s, caller, func(from *reading) ([]json.RawMessage, error) { return s.answerAll(ctx, from, in.Body) })
}

func (s *Server) answerAll(ctx context.Context, from *reading, queries []batchQuery) ([]json.RawMessage, error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(ConcurrentBatchQueries)
	replies := make([]json.RawMessage, len(queries))
	var held atomic.Int64
	for i, item := range queries {
		group.Go(func() (err error) {
			if err := ctx.Err(); err != nil {
				return err
			}
			reply, err := s.answerOrFailure(ctx, from, item)
			if err != nil {
				return err
			}
			if replies[i], err = json.Marshal(reply); held.Add(int64(len(replies[i]))) > maxBatchReplyBytes {
				return huma.Error422UnprocessableEntity(fmt.Sprintf("the replies are over %d MiB together; send these queries one by one", maxBatchReplyBytes>>20))
			}
			return err
		})
	}
	return replies, group.Wait()
}

// answerOrFailure gives an error only if the whole batch has to start again.
func (s *Server) answerOrFailure(ctx context.Context, from *reading, item batchQuery) (reply any, err error) {
	err = safely.Run(func() (err error) {
		reply, err = s.answer(ctx, from, item)
		return err
	})
	if err != nil && !errors.Is(err, mvcc.ErrOvertaken) {
		return batchFailure{s.worded(ctx, err)}, nil
	}
	return reply, err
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
