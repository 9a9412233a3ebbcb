package server

import (
	"context"
	"fmt"
	"net/http"

	"github.com/griddlehq/griddle/internal/engine/rollup"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/store/attach"
	"github.com/griddlehq/griddle/internal/store/project"
)

const rollupsPath = "/v1/rollups"

func (s *Server) rollupRoutes() {
	serverRoute(s, route{
		ID: "list-rollups", Method: http.MethodGet, Path: rollupsPath, Needs: project.Admin,
		Summary: "List a source's rollups, with their size, backfill and use",
	}, s.listRollups)
	serverRoute(s, route{
		ID: "add-rollup", Method: http.MethodPost, Path: rollupsPath, Needs: project.Admin, Status: http.StatusAccepted,
		Summary: "Measure a rollup, add it if it pays, and start its backfill",
	}, s.addRollup)
	serverRoute(s, route{
		ID: "drop-rollup", Method: http.MethodDelete, Path: rollupsPath, Needs: project.Admin,
		Summary: "Drop a rollup",
	}, s.dropRollup)
}

// RollupSource names a table. It is exported so that huma sees it where it is embedded.
type RollupSource struct {
	Source  string `json:"source,omitempty" query:"source" default:"usage"`
	Project string `json:"project,omitempty" query:"project" doc:"For a source that belongs to one project."`
}

type newRollup struct {
	RollupSource
	Field string `json:"field"`
	Force bool   `json:"force,omitempty" doc:"Add it whatever it gains."`
	Apply bool   `json:"apply,omitempty" doc:"Alter an attached table. Without it, the reply only has the DDL."`
}

type oneRollup struct {
	RollupSource
	Field string `query:"field" required:"true"`
}

func (s *Server) rollupTable(ctx context.Context, named RollupSource) (*rollup.Table, error) {
	owner, exists := s.Projects.Get(named.Project)
	if !exists && named.Project != "" {
		return nil, fmt.Errorf("project %q %w", named.Project, project.ErrNotFound)
	}
	if s.Attached.Has(ctx, owner.ID, named.Source) {
		return nil, query.Invalidf("source", "%s is an attached table: the list of those has its projections, and its owner drops them", named.Source)
	}
	for _, find := range s.RollupTables {
		if table, err := find(ctx, owner.ID, named.Source); table != nil || err != nil {
			return table, err
		}
	}
	return nil, query.Invalidf("source", "%q is not a source that can have rollups; one that belongs to a project needs project too", named.Source)
}

func (s *Server) listRollups(ctx context.Context, _ project.Caller, in *RollupSource) (rollup.Listing, error) {
	table, err := s.rollupTable(ctx, *in)
	if err != nil {
		return rollup.Listing{}, err
	}
	return s.Rollups.List(ctx, table)
}

func (s *Server) addRollup(ctx context.Context, _ project.Caller, in *body[newRollup]) (attach.Proposal, error) {
	asked := in.Body
	if owner, _ := s.Projects.Get(asked.Project); s.Attached.Has(ctx, owner.ID, asked.Source) {
		return s.Attached.AddRollup(ctx, owner, attach.RollupRequest{Source: asked.Source, Field: asked.Field, Apply: asked.Apply, Force: asked.Force})
	}
	table, err := s.rollupTable(ctx, asked.RollupSource)
	if err != nil {
		return attach.Proposal{}, err
	}
	measured, err := s.Rollups.Add(ctx, table, asked.Field, asked.Force)
	if err != nil {
		return attach.Proposal{}, err
	}
	owner, _ := s.Projects.Get(asked.Project)
	return attach.Proposal{Measurement: measured}, s.Tuner.NoteChoice(ctx, owner.ID, table, asked.Field, true)
}

func (s *Server) dropRollup(ctx context.Context, _ project.Caller, in *oneRollup) (none, error) {
	table, err := s.rollupTable(ctx, in.RollupSource)
	if err != nil {
		return none{}, err
	}
	if err := s.Rollups.Drop(ctx, table, in.Field); err != nil {
		return none{}, err
	}
	owner, _ := s.Projects.Get(in.Project)
	return none{}, s.Tuner.NoteChoice(ctx, owner.ID, table, in.Field, false)
}
