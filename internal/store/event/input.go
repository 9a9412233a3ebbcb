// Package event owns the events table: what an event is, what is derived from
// it, and how it is stored once and read back.
package event

import "time"

// Input is an event as it is sent. Only Event and DistinctID are required.
type Input struct {
	// ID makes sending the event again harmless. Without one, the server makes one.
	ID    string
	Event string
	// Timestamp is kept to the millisecond. The zero time means now.
	Timestamp  time.Time
	DistinctID string
	// SessionID may be left empty for the server to assign.
	SessionID  string
	Properties Properties

	// The route that took the event sets the rest. A sender cannot.

	// Public says that the event came with the capture key, or with none, so anyone may have sent it.
	Public bool
	// VisitorMadeByServer says that DistinctID is a hash of an address, which a retry may not repeat.
	VisitorMadeByServer bool
}

// The names of events that mean something to the write path.
const (
	Pageview    = "$pageview"
	Screen      = "$screen"
	Pageleave   = "$pageleave"
	Autocapture = "$autocapture"
	WebVitals   = "$web_vitals"
)

const timestampLayout = "2006-01-02T15:04:05.000Z"

// AppendJSON appends the event as one line of JSON, without the line's end.
func (in Input) AppendJSON(out []byte) []byte {
	out = append(out, '{')
	if in.ID != "" {
		out = append(appendText(append(out, `"id":`...), in.ID), ',')
	}
	out = appendText(append(out, `"event":`...), in.Event)
	if !in.Timestamp.IsZero() {
		out = append(in.Timestamp.UTC().AppendFormat(append(out, `,"timestamp":"`...), timestampLayout), '"')
	}
	out = appendText(append(out, `,"distinct_id":`...), in.DistinctID)
	if in.SessionID != "" {
		out = appendText(append(out, `,"session_id":`...), in.SessionID)
	}
	if len(in.Properties) > 0 {
		out = in.Properties.AppendJSON(append(out, `,"properties":`...))
	}
	return append(out, '}')
}

// MarshalJSON writes the form that Decode reads.
func (in Input) MarshalJSON() ([]byte, error) { return in.AppendJSON(nil), nil }

// UnmarshalJSON is Decode.
func (in *Input) UnmarshalJSON(data []byte) (err error) {
	*in, err = Decode(string(data))
	return err
}
