package posthog

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/griddlehq/griddle/internal/api/capture"
	"github.com/griddlehq/griddle/internal/store/event"
	"github.com/griddlehq/griddle/internal/store/project"
)

// sender is who uses a route. A server's own address and user agent say nothing about
// the visitor. Apps use the servers' routes, and are told apart by their events.
type sender int

const (
	fromServer sender = iota
	fromBrowser
	// fromEither is a browser if the request has an Origin, as a browser's POST always does.
	fromEither
)

// delivery is one request's events on their way to a project.
type delivery struct {
	token  string
	events []gjson.Result
	// ownTokens is set where each event names its project, and the request does not.
	ownTokens bool
	// historical is set where the events were collected elsewhere, and are only passed on.
	historical bool
	clock      clock
	sender     sender
}

// rejection is why the event at an index of a delivery was not stored.
type rejection struct {
	index int
	cause error
}

// deliver stores the good events and lists the others, in order.
func (s service) deliver(r *http.Request, d delivery) ([]rejection, error) {
	caller, err := s.Authorize(r, d.token)
	if err == nil && caller.Kind == project.CaptureKey {
		err = s.Admission.Capture(caller.Project.ID)
	}
	if err != nil {
		return nil, err
	}
	var (
		rejected []rejection
		events   []event.Input
		indexes  []int
		visitors *capture.Visitors
		read     = s.reader(r, d, caller)
	)
	for i, object := range d.events {
		in, cause := read(object)
		if cause == nil && isCookieless(&in) {
			if visitors == nil {
				today, err := s.Visitors(r.Context(), caller.Project)
				if err != nil {
					return nil, err
				}
				visitors = &today
			}
			cause = nameVisitor(&in, *visitors)
		}
		if cause != nil {
			rejected = append(rejected, rejection{i, cause})
			continue
		}
		events, indexes = append(events, in), append(indexes, i)
	}

	for i := range events {
		events[i].Public = !caller.Can(project.Write)
	}
	receipt, err := s.Write(r.Context(), caller.Project.ID, events, capture.FromPage(r))
	if err != nil {
		return nil, err
	}
	for _, refused := range receipt.Rejected {
		rejected = append(rejected, rejection{indexes[refused.Line-1], errors.New(refused.Reason)})
	}
	slices.SortFunc(rejected, func(a, b rejection) int { return cmp.Compare(a.index, b.index) })
	s.logRejections(r.Context(), caller.Project, rejected)
	return rejected, nil
}

// reader decodes and checks the events of one delivery.
func (s service) reader(r *http.Request, d delivery, caller project.Caller) func(gjson.Result) (event.Input, error) {
	origin := r.Header.Get("Origin")
	isBrowser := d.sender == fromBrowser || d.sender == fromEither && origin != ""
	checksPage := caller.Kind == project.CaptureKey && (isBrowser || origin != "")
	// A key that is not public is a server's, which may pass on what devices sent to it.
	mayBeDevice := caller.Kind == project.CaptureKey && !d.historical
	client := s.Proxies.Client(r)
	return func(object gjson.Result) (event.Input, error) {
		in, err := decodeEvent(object, d.clock)
		if err != nil {
			return in, err
		}
		if d.ownTokens && cmp.Or(tokenOf(object), d.token) != d.token {
			return in, errors.New("the event has another token than the first of its request")
		}
		// A key, which may be a secret one, is not for the project's readers.
		if in.Properties.Get("token").Text() == d.token {
			in.Properties.Delete("token")
		}
		switch isDevice := mayBeDevice && isFromDevice(in.Properties, r.UserAgent()); {
		case isBrowser, isDevice && origin != "":
			client.Describe(&in.Properties)
		case isDevice:
			describeDevice(client, &in.Properties)
		}
		if checksPage {
			err = capture.CheckPage(caller.Project.Settings, origin, in.Properties.Get("$current_url").Text())
			s.NoteRefusal(caller.Project.ID, err)
		}
		return in, err
	}
}

// logRejections is for whoever sets up an SDK, since most show nothing of a 200.
// A reason can quote the sender, so it is left to the reply.
func (s service) logRejections(ctx context.Context, p project.Project, rejected []rejection) {
	if len(rejected) > 0 {
		s.Log.DebugContext(ctx, "events rejected", "project", p.Name, "count", len(rejected))
	}
}
