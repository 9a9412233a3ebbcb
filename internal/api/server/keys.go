package server

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/griddlehq/griddle/internal/store/project"
)

func (s *Server) keyRoutes() {
	projectRoute(s, route{
		ID: "list-keys", Method: http.MethodGet, Path: "/keys", Needs: project.Manage,
		Summary: "List a project's keys",
	}, s.listKeys(isKey))
	projectRoute(s, route{
		ID: "create-key", Method: http.MethodPost, Path: "/keys", Needs: project.Manage, Status: http.StatusCreated,
		Summary: "Create a key",
	}, s.createKey)
	projectRoute(s, route{
		ID: "rotate-key", Method: http.MethodPost, Path: "/keys/{id}/rotate", Needs: project.Manage, Status: http.StatusCreated,
		Summary: "Replace a key with a new one of its kind and name",
	}, s.rotateKey)
	projectRoute(s, route{
		ID: "revoke-key", Method: http.MethodDelete, Path: "/keys/{id}", Needs: project.Manage,
		Summary: "Revoke a key and the tokens that it minted",
	}, s.revoke("key", isKey))

	projectRoute(s, route{
		ID: "list-share-links", Method: http.MethodGet, Path: "/shares", Needs: project.Manage,
		Summary: "List a project's share links",
	}, s.listKeys(isShareLink))
	projectRoute(s, route{
		ID: "create-share-link", Method: http.MethodPost, Path: "/shares", Needs: project.Manage, Status: http.StatusCreated,
		Summary: "Create a link that shows the web dashboard, read-only",
	}, s.createShareLink)
	projectRoute(s, route{
		ID: "revoke-share-link", Method: http.MethodDelete, Path: "/shares/{id}", Needs: project.Manage,
		Summary: "Revoke a share link",
	}, s.revoke("share link", isShareLink))

	projectRoute(s, route{
		ID: "mint-token", Method: http.MethodPost, Path: "/tokens", Needs: project.Manage,
		Summary: "Mint a short-lived token that reads one tenant",
	}, s.mintToken)
}

// byID is the input of a route whose path ends in {id}.
type byID struct {
	ID string `path:"id"`
}

func isShareLink(key project.Key) bool { return key.Kind == project.ShareLink }

func isKey(key project.Key) bool { return !isShareLink(key) }

func (s *Server) listKeys(wanted func(project.Key) bool) handler[none, list[project.Key]] {
	return func(_ context.Context, caller project.Caller, _ *none) (list[project.Key], error) {
		keys := slices.DeleteFunc(s.Projects.Keys(caller.Project.ID), func(key project.Key) bool { return !wanted(key) })
		return listOf(keys), nil
	}
}

func (s *Server) revoke(noun string, wanted func(project.Key) bool) handler[byID, none] {
	return func(ctx context.Context, caller project.Caller, in *byID) (none, error) {
		if !slices.ContainsFunc(s.Projects.Keys(caller.Project.ID), func(key project.Key) bool { return key.ID == in.ID && wanted(key) }) {
			return none{}, huma.Error404NotFound("the project has no " + noun + " with that id")
		}
		return none{}, s.Projects.RevokeKey(ctx, caller.Project.ID, in.ID)
	}
}

type newKey struct {
	Kind project.Kind `json:"kind" enum:"capture,write,read,secret"`
	Name string       `json:"name" example:"billing job"`
}

func (s *Server) createKey(ctx context.Context, caller project.Caller, in *body[newKey]) (project.Key, error) {
	return s.Projects.CreateKey(ctx, caller.Project.ID, in.Body.Kind, in.Body.Name)
}

type rotation struct {
	ID   string `path:"id"`
	Body struct {
		Overlap int32 `json:"overlap" doc:"The seconds for which the old key goes on working."`
	}
}

func (s *Server) rotateKey(ctx context.Context, caller project.Caller, in *rotation) (project.Key, error) {
	return s.Projects.RotateKey(ctx, caller.Project.ID, in.ID, time.Duration(in.Body.Overlap)*time.Second)
}

type newShareLink struct {
	Name       string   `json:"name" example:"Investors"`
	Properties []string `json:"properties,omitempty" doc:"The event properties that the link may group and filter by. The default is none."`
}

type createdShareLink struct {
	project.Key
	Path string `json:"path" doc:"The link, to follow the server's address."`
}

func (s *Server) createShareLink(ctx context.Context, caller project.Caller, in *body[newShareLink]) (createdShareLink, error) {
	key, err := s.Projects.CreateShareLink(ctx, caller.Project.ID, in.Body.Name, in.Body.Properties)
	return createdShareLink{Key: key, Path: DashboardPath(caller.Project.Name, key.Secret, nil)}, err
}

type newToken struct {
	Tenant    string `json:"tenant" example:"acme"`
	ExpiresIn *int32 `json:"expires_in,omitempty" doc:"Seconds; an hour by default."`
}

type mintedToken struct {
	Token     string    `json:"token"`
	Tenant    string    `json:"tenant"`
	ExpiresAt time.Time `json:"expires_at"`
}

func (s *Server) mintToken(_ context.Context, caller project.Caller, in *body[newToken]) (mintedToken, error) {
	lifetime := time.Hour
	if in.Body.ExpiresIn != nil {
		lifetime = time.Duration(*in.Body.ExpiresIn) * time.Second
	}
	token, expiry, err := s.Projects.MintToken(caller, in.Body.Tenant, lifetime)
	return mintedToken{Token: token, Tenant: in.Body.Tenant, ExpiresAt: expiry}, err
}
