// Package plausible takes events from Plausible's scripts and events API.
package plausible

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/griddlehq/griddle/internal/api/capture"
	"github.com/griddlehq/griddle/internal/store/event"
	"github.com/griddlehq/griddle/internal/store/project"
)

const maxBodyBytes = 1 << 20

type service struct{ *capture.Intake }

// Mount serves /api/event.
func Mount(mux capture.Mux, intake *capture.Intake) {
	intake.Route(mux, http.MethodPost, "/api/event", service{intake}.receive)
}

func (s service) receive(w http.ResponseWriter, r *http.Request) error {
	body, err := capture.ReadBody(w, r, maxBodyBytes)
	if err != nil {
		return err
	}
	sent, err := decode(body)
	if err != nil {
		return capture.Refuse(http.StatusBadRequest, "%v", err)
	}
	projects, err := s.recipients(sent, r.Header.Get("Origin"))
	if err != nil {
		return err
	}
	in := sent.input()
	s.Proxies.Client(r).Describe(&in.Properties)
	for _, p := range projects {
		if err := s.store(r, p, in); err != nil {
			return err
		}
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(http.StatusAccepted)
	fmt.Fprint(w, "ok")
	return nil
}

// recipients are the projects of those domains that take the event, each once. A
// domain that does not is an error only if all are, as a site may list others' too.
func (s service) recipients(sent message, origin string) (projects []project.Project, refusal error) {
	for _, domain := range sent.domains {
		p, err := s.projectOf(domain)
		if err == nil {
			err = capture.CheckPage(p.Settings, origin, sent.url)
			s.NoteRefusal(p.ID, err)
		}
		switch {
		case err != nil:
			refusal = err
		case !slices.ContainsFunc(projects, func(other project.Project) bool { return other.ID == p.ID }):
			projects = append(projects, p)
		}
	}
	if len(projects) > 0 {
		return projects, nil
	}
	return nil, refusal
}

func (s service) store(r *http.Request, p project.Project, in event.Input) error {
	ctx := r.Context()
	if err := s.Admission.Capture(p.ID); err != nil {
		return err
	}
	visitors, err := s.Visitors(ctx, p)
	if err != nil {
		return err
	}
	in.DistinctID, in.VisitorMadeByServer, in.Public = visitors.ID(in.Properties, ""), true, true
	// The script holds a click on a link, or a form, until the answer to its own event has come.
	unhurried := capture.FromPage(r) && (in.Event == event.Pageview || in.Properties.Get(engagedProperty).Text() != "")
	receipt, err := s.Write(ctx, p.ID, withClick(in), unhurried)
	if len(receipt.Rejected) > 0 {
		return capture.Refuse(http.StatusBadRequest, "%s", receipt.Rejected[0].Reason)
	}
	return err
}
