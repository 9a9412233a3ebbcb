package plausible_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/api/capture"
	"github.com/griddlehq/griddle/internal/api/capture/capturetest"
	"github.com/griddlehq/griddle/internal/api/plausible"
	"github.com/griddlehq/griddle/internal/browsertest"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

func TestClicksAndEngagementsFillTheirTiles(t *testing.T) {
	t.Parallel()
	server := apptest.New(t)
	shop := capturetest.NewProject(t, server, "shop", "shop.test")
	send := func(address, page, fields string) {
		server.Call("", http.MethodPost, "/api/event", `{"d":"shop","u":"https://shop.test`+page+`",`+fields+`}`,
			"User-Agent", browsertest.UserAgent, "X-Forwarded-For", address).Want(http.StatusAccepted)
	}
	const ada, bob, view = "192.0.2.1", "192.0.2.2", `"n":"pageview"`
	send(ada, "/a", view)
	send(bob, "/a", view)
	send(ada, "/a", `"n":"engagement","e":10000,"sd":40`)
	send(bob, "/a", `"n":"engagement","e":5000,"sd":10`)
	send(ada, "/b", view)
	send(ada, "/a", `"n":"engagement","e":20000,"sd":90`)
	send(ada, "/a", view)
	send(ada, "/a", `"n":"engagement","e":1000,"sd":50`)
	send(bob, "/unviewed", `"n":"engagement","e":99000,"sd":100`)
	send(bob, "/a", `"n":"Outbound Link: Click","p":{"url":"https://partner.test/offer?id=1"}`)

	shop.Only("Outbound Link: Click").Want("url", "https://partner.test/offer?id=1")
	shop.Call(http.MethodPost, "/web/external_clicks", `{}`).Want(http.StatusOK, `[{"value":"https://partner.test/offer","visitors":1,"clicks":1}]`)

	writeLeaves := func(leaves *plausible.Leaves, after time.Duration, want int) {
		t.Helper()
		if err := leaves.Write(t.Context(), shop.ID, time.Now().Add(after)); err != nil {
			t.Fatal(err)
		}
		if got := len(shop.Events()) - 11; got != want {
			t.Errorf("%v later there are %d leaves, want %d", after, got, want)
		}
	}
	start := func() *plausible.Leaves {
		return &plausible.Leaves{DB: server.DB, Intake: &capture.Intake{Projects: server.Projects, Events: server.Events}}
	}
	running := start()
	writeLeaves(running, 10*time.Minute, 0)
	writeLeaves(running, 31*time.Minute, 3)
	writeLeaves(start(), 2*time.Hour, 3)
	shop.Call(http.MethodPost, "/web/breakdown", `{"by":"page","metrics":["time_on_page","scroll_depth"],"filters":[{"field":"browser","op":"is","values":["Chrome"]}]}`).
		Want(http.StatusOK, `"time_on_page":12,`, `"scroll_depth":0.5`)
	shop.WantOverview(capturetest.Overview{Visitors: 2, Views: 4, Sessions: 2})
}
