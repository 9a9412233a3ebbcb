package event

import (
	"encoding/json"
	"testing"
)

const fullEvent = `{"id":"e\"1","event":"$pageview","timestamp":"2026-03-01T10:00:00.250Z","distinct_id":"é",` +
	`"session_id":"s","properties":{"n":9007199254740993,"z":null,"a":[{"b":1.50}]}}`

func TestAnEventMarshalsBackToWhatWasSent(t *testing.T) {
	for _, text := range []string{fullEvent, `{"event":"e","distinct_id":"u"}`} {
		var in Input
		if err := json.Unmarshal([]byte(text), &in); err != nil {
			t.Fatal(err)
		}
		if got, err := json.Marshal(in); err != nil || string(got) != text {
			t.Errorf("got %s and %v, want %s", got, err, text)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(fullEvent)
	f.Add(`{"event":"e","distinct_id":"\ud800","properties":{"$current_url":"a://%?utm_term=%","\n":{ "a" : "\\" }}}`)
	f.Add(`{"event":"$autocapture","distinct_id":"u","properties":{"$external_click_url":"x://.:","$timezone":"../x"}}`)
	e := enricher{now: noon, agents: newAgents(), zones: newZones()}
	f.Fuzz(func(t *testing.T, text string) {
		in, err := Decode(text)
		if err != nil || in.validate(noon) != nil {
			return
		}
		var r row
		e.enrich(&in, &r)
		if written := in.AppendJSON(nil); !json.Valid([]byte(text)) || !json.Valid(written) || !json.Valid([]byte(r.properties)) {
			t.Errorf("%q was accepted, written as %q and stored as %q", text, written, r.properties)
		}
	})
}
