package posthog

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/griddlehq/griddle/internal/api/capture"
	"github.com/griddlehq/griddle/internal/store/ingest"
)

type v0Reply struct {
	Status string `json:"status"`
	// Rejected is Griddle's addition, which the SDKs ignore.
	Rejected []ingest.Rejection `json:"rejected,omitempty"`
}

func (s service) captureV0(from sender) capture.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		// The time is taken first, so that a slow upload does not pass for a slow clock.
		now := time.Now()
		body, err := readPayload(w, r)
		if err != nil {
			return err
		}
		d := delivery{token: body.token, events: body.events, sender: from, historical: body.historical, clock: clock{now: now}}
		for i := 0; d.token == "" && i < len(d.events); i++ {
			d.token, d.ownTokens = tokenOf(d.events[i]), true
		}
		if !body.historical {
			d.clock = newClock(now, cmp.Or(body.sentAt.String(), r.URL.Query().Get("_")))
		}
		rejected, err := s.deliver(r, d)
		if err != nil {
			return err
		}
		if len(rejected) > 0 && len(rejected) == len(d.events) {
			return refuseAll(rejected[0].cause)
		}
		reply := v0Reply{Status: "Ok"}
		for _, one := range rejected {
			reply.Rejected = append(reply.Rejected, ingest.Rejection{Line: one.index + 1, Reason: one.cause.Error()})
		}
		return answer(w, reply)
	}
}

// refuseAll is the answer to a request with no good event. No SDK sends it again.
func refuseAll(cause error) error {
	if _, hasStatus := errors.AsType[*capture.Refusal](cause); hasStatus {
		return cause
	}
	return capture.Refuse(http.StatusBadRequest, "no event was stored: %v", cause)
}

func readPayload(w http.ResponseWriter, r *http.Request) (payload, error) {
	body, err := capture.ReadBody(w, r, maxBodyBytes)
	if err != nil {
		return payload{}, err
	}
	return parsePayload(r.Context(), body)
}

// answer is always a 200: posthog-js takes any other 2xx for a failure, and retries.
func answer[Reply any](w http.ResponseWriter, reply Reply) error {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(reply) // It fails only if the sender has gone.
	return nil
}
