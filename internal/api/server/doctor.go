package server

import (
	"context"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/griddlehq/griddle/internal/ops/doctor"
	"github.com/griddlehq/griddle/internal/ops/tune"
	"github.com/griddlehq/griddle/internal/store/project"
)

type doctorInput struct {
	ShowLiterals bool `query:"show_literals" doc:"Keep the values of filters in the findings."`
}

type diagnosis struct {
	Findings []doctor.Finding `json:"findings" nullable:"false" doc:"What wastes most time comes first."`
	Notes    []string         `json:"notes" nullable:"false" doc:"What could not be examined, and why."`
}

func (s *Server) doctorRoutes() {
	projectRoute(s, route{
		ID: "diagnose-project", Method: http.MethodGet, Path: "/doctor", Needs: project.Read,
		Summary: "What made the project's queries of the last week slow, and what mends it",
	}, s.diagnose)
	serverRoute(s, route{
		ID: "diagnose-server", Method: http.MethodGet, Path: "/v1/doctor", Needs: project.Admin,
		Summary: "The same for every project, and for the tables that they share",
	}, s.diagnose)
	serverRoute(s, route{
		ID: "tune", Method: http.MethodPost, Path: "/v1/doctor/apply", Needs: project.Admin,
		Summary: "Give hot fields a column or a rollup, remove unused ones, and wait for the backfills",
	}, s.tune)
}

// diagnose is of the whole server where the path names no project.
func (s *Server) diagnose(ctx context.Context, caller project.Caller, in *doctorInput) (diagnosis, error) {
	report, err := s.Tuner.Diagnose(ctx, tune.Scope{Project: caller.Project, Options: doctor.Options{ShowLiterals: in.ShowLiterals}})
	return diagnosis{orEmpty(report.Findings), orEmpty(report.Notes)}, err
}

// These give the OpenAPI document names that no other package's types have.
type (
	tuningOptions tune.Options
	tuningReport  tune.Report
)

func (s *Server) tune(ctx context.Context, _ project.Caller, in *body[tuningOptions]) (tuningReport, error) {
	report, err := s.Tuner.Apply(ctx, tune.Options(in.Body))
	if errors.Is(err, tune.ErrBusy) {
		return tuningReport{}, huma.Error409Conflict(err.Error())
	}
	return tuningReport(report), err
}
