package plausible

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzDecode(f *testing.F) {
	f.Add(`{"n":"pageview","u":"https://shop.example/#a","d":"shop.example, all","h":1,"p":"{\"plan\":\"pro\"}","e":12,"sd":"40"}`)
	f.Add("\uFEFF" + `{"name":"buy","url":"x","domain":"x","props":{"\ud800":[{}]},"revenue":{"amount":"1.5","currency":null}}`)
	f.Fuzz(func(t *testing.T, body string) {
		m, err := decode(body)
		if err != nil {
			return
		}
		if _, err := json.Marshal(m.properties); err != nil || !json.Valid([]byte(strings.TrimPrefix(body, "\uFEFF"))) {
			t.Errorf("%q was accepted, and its properties cannot be written: %v", body, err)
		}
	})
}
