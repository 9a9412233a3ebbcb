package lookup_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

func TestAVisitPastMidnightIsOneSessionWhereverItIsRead(t *testing.T) {
	t.Parallel()
	p := apptest.New(t).NewProject("shop")
	write := func(id, instant string) {
		p.Call(http.MethodPost, "/events", `{"id":"`+id+`","event":"$pageview","distinct_id":"u","session_id":"plain","timestamp":"2026-03-`+instant+
			`:00Z","properties":{"$referrer":"https://old.reddit.com/"}}`).Want(http.StatusOK)
	}
	overview := func(day, more, want string) {
		t.Helper()
		p.Call(http.MethodPost, "/web/overview", `{"from":"2026-03-01","to":"2026-03-`+day+`",`+more+`}`).Want(http.StatusOK, want)
	}
	// Buckets are built between the visit's two events, which come out of order.
	write("after", "09T00:10")
	write("later", "09T12:00")
	write("early", "02T12:00")
	overview("09", `"warm":true,"tier":"precompute"`, `"sessions":1,`)
	write("before", "08T23:50")
	write("on", "09T23:50")
	write("past", "10T00:10")
	write("apart", "10T12:00")
	for _, tier := range []string{`"tier":"auto"`, `"tier":"full_join"`, `"tier":"no_join"`, `"warm":true,"tier":"precompute"`} {
		overview("09", tier, `"views":2,"sessions":2,"bounce_rate":0.5`)
		overview("12", tier, `"views":7,"sessions":3,`)
	}
	p.Call(http.MethodPost, "/sessions/query", `{"from":"2026-03-08","to":"2026-03-09"}`).Want(http.StatusOK, `"event_count":5`, `"source":"reddit.com"`)

	const visit = "before after later on past"
	for window, want := range map[string]string{
		"from=2026-03-08T23:50:00Z&to=2026-03-08T23:50:00.001Z": visit,
		"from=2026-03-08T01:00:00Z&to=2026-03-08T02:00:00Z":     visit,
		"from=2026-03-09&to=2026-03-10":                         visit,
		"from=2026-03-10T12:00:00Z&to=2026-03-10T12:00:00.001Z": "apart",
		"from=2026-03-10&to=2026-03-11":                         visit + " apart",
		"from=2026-03-02&to=2026-03-08":                         "early",
	} {
		var reply struct {
			Data struct{ Events []struct{ ID string } }
		}
		p.Call(http.MethodGet, "/sessions/plain?"+window, nil).Want(http.StatusOK).Decode(&reply)
		var ids []string
		for _, e := range reply.Data.Events {
			ids = append(ids, e.ID)
		}
		if got := strings.Join(ids, " "); got != want {
			t.Errorf("%s: got %q, want %q", window, got, want)
		}
	}
}
