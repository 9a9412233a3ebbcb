package server

import (
	"context"
	"net/http"

	"github.com/griddlehq/griddle/internal/store/ingest"
	"github.com/griddlehq/griddle/internal/store/profile"
	"github.com/griddlehq/griddle/internal/store/project"
)

func (s *Server) profileRoutes() {
	projectRoute(s, route{
		ID: "write-profiles", Method: http.MethodPost, Path: "/profiles", Needs: project.Write, MaxBody: maxDataBytes,
		Summary: "Apply updates to profiles in order, sent as a JSON array or NDJSON",
	}, s.writeProfiles)
	projectRoute(s, route{
		ID: "list-profiles", Method: http.MethodGet, Path: "/profiles", Needs: project.Read,
		Summary: "A page of the profiles that match",
	}, func(ctx context.Context, caller project.Caller, in *profile.ListRequest) (profile.Page, error) {
		return s.Profiles.List(ctx, caller.Project.ID, *in)
	})
	projectRoute(s, route{
		ID: "get-profile", Method: http.MethodGet, Path: "/profiles/{id}", Needs: project.Read,
		Summary: "The person of an id or an alias",
	}, func(ctx context.Context, caller project.Caller, in *byID) (profile.Profile, error) {
		person, _, err := s.Profiles.Get(ctx, caller.Project.ID, in.ID)
		return person, err
	})
	projectRoute(s, route{
		ID: "erase-profile", Method: http.MethodDelete, Path: "/profiles/{id}", Needs: project.Manage,
		Summary: "Erase a person, with the events of all their ids",
	}, s.eraseProfile)
}

func (s *Server) writeProfiles(ctx context.Context, caller project.Caller, in *envelope) (ingest.Receipt, error) {
	items, err := in.items()
	if err != nil {
		return ingest.Receipt{}, err
	}
	return s.Profiles.WriteItems(ctx, caller.Project.ID, items)
}

func (s *Server) eraseProfile(ctx context.Context, caller project.Caller, in *byID) (none, error) {
	// An erasure writes the person's ids, which must not land after the project is gone.
	done, err := s.Projects.BeginWrite(caller.Project.ID)
	if err != nil {
		return none{}, err
	}
	defer done()
	return none{}, s.Profiles.Erase(ctx, caller.Project.ID, in.ID)
}
