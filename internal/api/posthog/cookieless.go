package posthog

import (
	"errors"

	"github.com/griddlehq/griddle/internal/api/capture"
	"github.com/griddlehq/griddle/internal/store/event"
)

const (
	cookielessProperty = "$cookieless_mode"
	// cookielessID stands wherever an SDK that stores nothing would put its visitor's id.
	cookielessID = "$posthog_cookieless"
)

func isCookieless(in *event.Input) bool {
	return in.DistinctID == cookielessID || in.Properties.Get(cookielessProperty).IsTrue()
}

// nameVisitor gives a cookieless event the day's id of its sender. The id is the
// device's too, so that someone who signs in stays one visitor in one session.
func nameVisitor(in *event.Input, visitors capture.Visitors) error {
	properties := &in.Properties
	if properties.Get(capture.AddressProperty).Text() == "" && properties.Get(capture.UserAgentProperty).Text() == "" {
		return errors.New("a cookieless event from a server needs the visitor's $ip or $raw_user_agent")
	}
	id := visitors.ID(*properties, properties.Get("$cookieless_extra").Text())
	properties.Delete("$cookieless_extra")
	properties.SetText("$device_id", id)
	if in.DistinctID == cookielessID {
		in.DistinctID, in.VisitorMadeByServer = id, true
	}
	if properties.Get("$anon_distinct_id").Text() == cookielessID {
		properties.SetText("$anon_distinct_id", id)
	}
	return nil
}
