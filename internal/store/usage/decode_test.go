package usage

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzDecode(f *testing.F) {
	f.Add(`{"id":"r1","tenant":"acme","metric":"gb","value":9223372036854775807,"time":"2026-03-01T10:00:00+05:30","dimensions":{"a":1,"b":null}}`)
	f.Add(`{"tenant":"\u0061","type":"gauge","value":-0,"ended":true,"time":"2026-03-01T10:00:00.123456789Z"}`)
	f.Add(`{"value":5e3,"value":1}`)
	f.Fuzz(func(t *testing.T, text string) {
		record, err := decode(text)
		if err != nil {
			return
		}
		var fields map[string]json.RawMessage
		if err := json.Unmarshal([]byte(text), &fields); err != nil {
			t.Fatalf("%q was accepted: %v", text, err)
		}
		if value, err := json.Number(strings.Trim(string(fields["value"]), `"`)).Int64(); err == nil && value != record.Value {
			t.Errorf("%q was read as %d", text, record.Value)
		}
	})
}
