package cli

import (
	"encoding/json"
	"testing"
)

func TestParseFilter(t *testing.T) {
	f := func(text, want string) {
		t.Helper()
		spec, err := parseFilter(text)
		if got, _ := json.Marshal(spec); (err != nil) != (want == "") || err == nil && string(got) != want {
			t.Errorf("%s: got %s and error %v, want %s", text, got, err, want)
		}
	}
	f("country=DE,FR", `{"field":"country","op":"is","values":["DE","FR"]}`)
	f(" country == DE, FR", `{"field":"country","op":"is","values":["DE","FR"]}`)
	f(`city!=Washington\, D.C.,`, `{"field":"city","op":"is_not","values":["Washington, D.C.",""]}`)
	f("page=/a=b~c", `{"field":"page","op":"is","values":["/a=b~c"]}`)
	f("page*=a,b", `{"field":"page","op":"contains","values":["a,b"]}`)
	f("page!*=a", `{"field":"page","op":"not_contains","values":["a"]}`)
	f(`page~^/\d{1,2}$`, `{"field":"page","op":"matches","values":["^/\\d{1,2}$"]}`)
	f("page=~a", `{"field":"page","op":"matches","values":["a"]}`)
	f("page!~a", `{"field":"page","op":"not_matches","values":["a"]}`)
	f("property:unit price>=9.5", `{"field":"property:unit price","op":"gte","values":["9.5"]}`)
	f("property:n<2", `{"field":"property:n","op":"lt","values":["2"]}`)
	f("utm_source", `{"field":"utm_source","op":"is_set"}`)
	f("!utm_source", `{"field":"utm_source","op":"not_set"}`)
	f(`{"any":[{"field":"os","op":"is_set"}]}`, `{"any":[{"field":"os","op":"is_set"}]}`)

	for _, bad := range []string{"", "=DE", "country DE", "!country=DE", "country!DE", `{"feild":"os"}`} {
		f(bad, "")
	}
}

func FuzzParseFilter(f *testing.F) {
	f.Add(`city != a\,b,`)
	f.Add("! utm_source")
	f.Add("page!*=~\n")
	f.Fuzz(func(t *testing.T, text string) {
		if spec, err := parseFilter(text); err == nil && text[0] != '{' && (spec.Field == "" || spec.Op == "") {
			t.Errorf("%q became %+v", text, spec)
		}
	})
}
