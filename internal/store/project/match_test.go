package project

import (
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
