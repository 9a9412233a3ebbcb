package posthog

import (
	"net/http"
	"strings"
	"time"
)

// v1Reply lists every event by uuid. posthog-go never reports success for one that is absent.
type v1Reply struct {
	Results map[string]v1Result `json:"results"`
}

type v1Result struct {
	Result  string `json:"result"`
	Details string `json:"details,omitempty"`
}

func (s service) captureV1(w http.ResponseWriter, r *http.Request) error {
	now := time.Now()
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); !strings.EqualFold(scheme, "Bearer") {
		token = ""
	}
	// The token is in a header here, so a stranger's body need not be read.
	if _, err := s.Authorize(r, token); err != nil {
		return err
	}
	body, err := readPayload(w, r)
	if err != nil {
		return err
	}
	d := delivery{token: token, events: body.events, sender: fromServer, historical: body.historical, clock: clock{now: now}}
	if !body.historical {
		d.clock = newClock(now, r.Header.Get("PostHog-Request-Timestamp"))
	}
	rejected, err := s.deliver(r, d)
	if err != nil {
		return err
	}
	reply := v1Reply{Results: map[string]v1Result{}}
	for _, object := range d.events {
		reply.Results[object.Get("uuid").Str] = v1Result{Result: "ok"}
	}
	for _, one := range rejected {
		reply.Results[d.events[one.index].Get("uuid").Str] = v1Result{Result: "drop", Details: one.cause.Error()}
	}
	delete(reply.Results, "")
	return answer(w, reply)
}
