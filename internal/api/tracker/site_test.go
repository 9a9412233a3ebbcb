package tracker

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/griddlehq/griddle/internal/browsertest"
)

type properties map[string]any

type event struct {
	Event      string
	UUID       string
	Timestamp  time.Time
	Properties properties
}

// site serves one page, at every path of shop.test, and records what its script tag sends to stats.test.
type site struct {
	*browsertest.Tab
	t   *testing.T
	url string

	mutex    sync.Mutex
	events   []event
	refusals []int   // The statuses that the next requests are answered with.
	refused  []event // What those held.
}

// newSite opens a new visitor's tab. In html, TAG stands for the start of the script tag.
func newSite(t *testing.T, browser *browsertest.Browser, html string) *site {
	s := &site{t: t}
	routes := http.NewServeMux()
	routes.Handle("GET stats.test"+Path, Handler())
	routes.HandleFunc("POST stats.test/e/", s.record)
	routes.HandleFunc("GET /", func(w http.ResponseWriter, _ *http.Request) {
		tag := `<script defer data-key="key" src="` + s.on("stats.test") + Path + `"`
		fmt.Fprint(w, "<!doctype html><meta charset=utf-8>", strings.NewReplacer("TAG", tag, "OTHER", s.on("other.test")).Replace(html))
	})
	server := httptest.NewUnstartedServer(routes)
	s.url = "http://" + strings.Replace(server.Listener.Addr().String(), "127.0.0.1", "shop.test", 1)
	server.Start()
	t.Cleanup(server.Close)
	s.Tab = browser.NewTab(t)
	return s
}

func (s *site) on(host string) string { return strings.Replace(s.url, "shop.test", host, 1) }

func (s *site) record(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Key    string    `json:"api_key"`
		SentAt time.Time `json:"sent_at"`
		Batch  []event
	}
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		return // The tab has closed. Anything else shows as a missing event.
	}
	if body.Key != "key" || body.SentAt.IsZero() {
		s.t.Errorf("got key %q, sent at %v", body.Key, body.SentAt)
	}
	w.Header().Set("Access-Control-Allow-Origin", "*")
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.refusals) > 0 {
		s.refused = append(s.refused, body.Batch...)
		w.WriteHeader(s.refusals[0])
		s.refusals = s.refusals[1:]
		return
	}
	s.events = append(s.events, body.Batch...)
}

// named returns the events of that name so far, oldest first.
func (s *site) named(name string) []event {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	found := slices.DeleteFunc(slices.Clone(s.events), func(e event) bool { return e.Event != name })
	slices.SortStableFunc(found, func(a, b event) int { return a.Timestamp.Compare(b.Timestamp) })
	return found
}

// await returns the events of that name once there are count of them.
func (s *site) await(name string, count int) []event {
	s.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); len(s.named(name)) < count && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	found := s.named(name)
	if len(found) != count {
		s.t.Fatalf("got %d %s events, want %d: %v", len(found), name, count, found)
	}
	return found
}

// settle waits until all that the page has captured so far has arrived.
func (s *site) settle() {
	s.t.Helper()
	before := len(s.named("settled"))
	s.Script(`griddle("settled")`)
	s.await("settled", before+1)
}

// expect checks one property of every event of that name. A missing one is nil.
func (s *site) expect(name, property string, want ...any) {
	s.t.Helper()
	var got []any
	for _, e := range s.await(name, len(want)) {
		got = append(got, e.Properties[property])
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Errorf("%s of %s (-want +got):\n%s", property, name, diff)
	}
}

// skipTime moves both of the page's clocks forward.
func (s *site) skipTime(by time.Duration) {
	s.Script(fmt.Sprintf(`for (const clock of [Date, performance]) {
		const now = clock.now.bind(clock);
		clock.now = () => now() + %d;
	}`, by.Milliseconds()))
}

// painted waits until the page has been drawn, and its scroll listeners have run.
func (s *site) painted() {
	s.Script(`for (const _ of [1, 2]) await new Promise(requestAnimationFrame)`)
}
