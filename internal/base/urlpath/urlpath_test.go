package urlpath

import (
	"regexp"
	"testing"
)

func TestGlob(t *testing.T) {
	check := func(page, path string, want bool) {
		t.Helper()
		if got := regexp.MustCompile(Glob(page)).MatchString(path); got != want {
			t.Errorf("%q matches %q: %v", page, path, got)
		}
	}
	check("/thanks", "/thanks", true)
	check("/thanks", "/thanks/again", false)
	check("/thanks", "/en/thanks", false)
	check("/blog/*", "/blog/2026/hello", true)
	check("/blog/*", "/blog", false)
	check("*/thanks", "/en/thanks", true)
	check("/a.html", "/a-html", false)
	check(`/(a)\*`, `/(a)\b`, true)
}

func TestDecodePattern(t *testing.T) {
	for pattern, want := range map[string]string{
		`^/caf%C3%A9/\d+`: `^/café/\d+`,
		`/a%28b%29+`:      `/a\(b\)+`,
		`/a%2fb`:          `/a%2Fb`,
		`/100%`:           `/100%`,
		`/%C3`:            `/%C3`,
	} {
		if got := DecodePattern(pattern); got != want {
			t.Errorf("DecodePattern(%q) = %q, want %q", pattern, got, want)
		}
	}
}
