package server

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/griddlehq/griddle/internal/project"
	"github.com/griddlehq/griddle/internal/requestlog"
)

// track logs the reads that answer a request, with what Ask needs to make them again.
func (s *Server) track(ctx context.Context, path string, caller project.Caller, request any) (context.Context, func()) {
	question := requestlog.Question{Tenant: caller.Tenant}
	if encoded, err := json.Marshal(request); err == nil {
		question.Route, question.Request = path, string(encoded)
	}
	return s.Ladder.Track(ctx, question)
}

// Ask puts a question to its route, and drops the reply. It is for the warmers.
func (s *Server) Ask(ctx context.Context, p project.Project, question requestlog.Question) error {
	read, known := s.reads[question.Route]
	if !known {
		return fmt.Errorf("no route %q answers queries", question.Route)
	}
	var fields map[string]any
	decoder := json.NewDecoder(strings.NewReader(question.Request))
	decoder.UseNumber()
	if err := decoder.Decode(&fields); err != nil {
		return fmt.Errorf("read a logged request: %w", err)
	}
	if question.Uniques != "" {
		fields["uniques"] = question.Uniques
	}
	request, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	caller := project.Caller{Kind: project.SecretKey, Project: p}
	if question.Tenant != "" {
		caller.Kind, caller.Tenant = project.TenantToken, question.Tenant
	}
	ctx, release := context.WithCancel(ctx)
	defer release()
	_, err = read.answer(ctx, s.newReading(ctx, caller), request)
	return err
}
