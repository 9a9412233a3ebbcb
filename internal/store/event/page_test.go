package event

import "testing"

func TestAPageKeepsARouteButNoParameter(t *testing.T) {
	for path, want := range map[string]string{
		"/app#/orders/7":             "/app#/orders/7",
		"/cb#access_token=a/b&x=1":   "/cb",
		"/app#/access_token=secret":  "/app#/",
		"/app#/reset/done?code=1234": "/app#/reset/done",
		"/a=b":                       "/a=b",
	} {
		if got := pageOf(path); got != want {
			t.Errorf("pageOf(%q) = %q, want %q", path, got, want)
		}
	}
}
