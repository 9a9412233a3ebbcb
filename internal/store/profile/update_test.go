package profile

import (
	"encoding/json"
	"testing"
)

func FuzzDecode(f *testing.F) {
	f.Add(`{"id":"u1","set":{"plan":"pro","\ud800":{ "a" : [1e400] }},"set_once":{"n":null},"unset":["a"]}`)
	f.Add(`{"id":1,"unset":[[]]}`)
	f.Fuzz(func(t *testing.T, text string) {
		u, err := decode(text)
		if err != nil {
			return
		}
		if _, err := json.Marshal(append(u.Set, u.SetOnce...)); err != nil || !json.Valid([]byte(text)) {
			t.Errorf("%q was accepted, and its properties cannot be written: %v", text, err)
		}
	})
}
