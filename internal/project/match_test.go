package project

import (
	"regexp"
	"testing"
)

func TestAllowsHost(t *testing.T) {
	settings := Settings{AllowedHostnames: []string{"Shop.example", "*.example.com"}}
	for hostname, want := range map[string]bool{
		"shop.example": true, "SHOP.example.": true, "www.example.com": true, "a.b.example.com": true,
		"example.com": false, "notexample.com": false, "www.shop.example": false, "www.example.com.example": false, "": false,
	} {
		if got := settings.AllowsHost(hostname); got != want {
			t.Errorf("AllowsHost(%q) = %v", hostname, got)
		}
		if !(Settings{}).AllowsHost(hostname) {
			t.Errorf("an empty list refuses %q", hostname)
		}
	}
}

func TestPagePattern(t *testing.T) {
	check := func(page, path string, want bool) {
		t.Helper()
		if got := regexp.MustCompile(GoalDefinition{Page: page}.PagePattern()).MatchString(path); got != want {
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
