package importer

import (
	"fmt"
	"strings"
	"testing"
)

func TestSiteOf(t *testing.T) {
	asked := func(times int, target, referrer string) string {
		return strings.Repeat(fmt.Sprintf(`192.0.2.1 - - [17/May/2015:10:05:03 +0000] "GET %s HTTP/1.1" 200 5 %q "Firefox"`+"\r\n", target, referrer), times)
	}
	f := func(sample, want string) {
		t.Helper()
		same(t, importText(Options{}, sample).Files[0].Site, want)
	}
	own := asked(6, "/app.js?v=2", "https://shop.example/a") + asked(6, "/style.css", "http://www.Shop.example/")
	f(own, "shop.example")
	f(own+asked(500, "/logo.png", "https://forum.example/")+asked(500, "/", "https://search.example/"), "shop.example")
	f(own+asked(3, "/widget.js", "https://customer.example/"), "")
	f(asked(9, "/app.js", "https://shop.example/"), "")
	f(asked(50, "/app.js", "-"), "")
}
