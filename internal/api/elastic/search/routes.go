package search

import (
	"context"

	"github.com/griddlehq/griddle/internal/api/elastic/rest"
	"github.com/griddlehq/griddle/internal/api/elastic/wire"
	"github.com/griddlehq/griddle/internal/store/project"
)

// Routes lists the service's routes.
func (s *Service) Routes() []rest.Route {
	return []rest.Route{
		{Methods: "GET POST", Paths: "/_search /{index}/_search", Needs: project.Read, Handle: s.handleSearch, Params: callParams + replyParams + uriQueryParams + bodyParams},
		{Methods: "GET POST", Paths: "/_count /{index}/_count", Needs: project.Read, Handle: s.handleCount, Params: callParams + uriQueryParams},
		{Methods: "GET POST", Paths: "/_msearch /{index}/_msearch", Needs: project.Read, Handle: s.handleMany, Params: callParams + replyParams + "max_concurrent_searches"},
	}
}

func (s *Service) handleSearch(ctx context.Context, r *rest.Request) (rest.Reply, error) {
	c, err := callWithBody(r, "es.search")
	if err != nil {
		return rest.Reply{}, err
	}
	reply, spent, err := s.search(ctx, c)
	if err != nil {
		return rest.Reply{}, err
	}
	spent.report(r.ReplyHeader)
	return rest.Reply{Body: wire.Marshal(reply)}, nil
}

func (s *Service) handleCount(ctx context.Context, r *rest.Request) (rest.Reply, error) {
	c, err := callWithBody(r, "es.count")
	if err != nil {
		return rest.Reply{}, err
	}
	options, body := c.body.Options(), wire.One("size", wire.Int(0))
	if given := options.Take("query"); given.Present() {
		body = body.With("query", given.Raw())
	}
	if err := options.Close(); err != nil {
		return rest.Reply{}, err
	}
	c.body = wire.From("body", body)
	found, err := s.run(ctx, c)
	if err != nil {
		return rest.Reply{}, err
	}
	found.cost.report(r.ReplyHeader)
	return rest.Reply{Body: wire.Marshal(wire.One("count", wire.Int(found.total.Int())).With("_shards", oneShard))}, nil
}
