package server_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/api/admission"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/schema/schematest"
	"github.com/griddlehq/griddle/internal/program/app"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

const (
	endlessSQL = "SELECT sum(sleep(0.02)) FROM system.numbers SETTINGS max_block_size = 1"
	oneView    = `{"event":"$pageview","distinct_id":"u","timestamp":"2026-03-01T10:00:00Z"}`
	viewNow    = `{"event":"$pageview","distinct_id":"u"}`
	allTime    = `{"range":"all"}`
)

// heavy is a database on which every overview is that statement.
type heavy struct {
	clickhouse.DB
	sql string
}

func (db heavy) Query(ctx context.Context, s clickhouse.Statement, each func(clickhouse.Row) error) (clickhouse.Stats, error) {
	if strings.HasPrefix(s.Tag, "web.overview") {
		s.SQL, s.Params = db.sql, nil
	}
	return db.DB.Query(ctx, s, each)
}

func withLimits(limits admission.Limits) func(*app.Config) {
	return func(config *app.Config) { config.Limits, config.Manual = limits, true }
}

func newShop(s *apptest.Server) *apptest.Project {
	shop := s.NewProject("shop")
	shop.Call("POST", "/events", oneView).Want(http.StatusOK)
	return shop
}

// send gives the status, or 0 if the caller hung up.
func send(ctx context.Context, s *apptest.Server, path, body string) int {
	request, _ := http.NewRequestWithContext(ctx, "POST", s.URL+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+s.AdminKey)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	response.Body.Close()
	return response.StatusCode
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func endlessStatements(t *testing.T, db clickhouse.DB) (count uint64) {
	t.Helper()
	running := clickhouse.Statement{SQL: "SELECT count() FROM system.processes WHERE startsWith(query, 'SELECT sum(sleep(') AND current_database = currentDatabase()"}
	if _, err := db.Query(t.Context(), running, func(row clickhouse.Row) error { return row.Scan(&count) }); err != nil {
		t.Fatal(err)
	}
	return count
}

func TestAFloodOfReadsStarvesNobodyAndEndsWithItsCallers(t *testing.T) {
	db := schematest.New(t)
	s := apptest.On(t, heavy{db, endlessSQL}, withLimits(admission.Limits{ProjectQueries: 1}))
	shop, blog := newShop(s), s.NewProject("blog")

	const room = 26 // One runs, and the others wait.
	calling, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	statuses := make(chan int, 2*room)
	for range 2 * room {
		go func() { statuses <- send(calling, s, shop.Path+"/web/overview", allTime) }()
	}
	for range room {
		if status := <-statuses; status != http.StatusServiceUnavailable {
			t.Fatalf("a read beyond the queue got %d", status)
		}
	}
	eventually(t, "one statement runs", func() bool { return endlessStatements(t, db) == 1 })
	refusal := shop.Call("POST", "/web/timeseries", allTime).Want(http.StatusServiceUnavailable, "project-queries")
	if refusal.Header.Get("Retry-After") == "" {
		t.Error("the refusal has no Retry-After")
	}
	s.Call(shop.Keys.Read, "POST", "/es/_search", nil).Want(http.StatusServiceUnavailable, "project-queries")
	s.Call(s.AdminKey, "GET", "/metrics", nil).Want(http.StatusOK,
		"griddle_reads_running 1\n", `griddle_queue_depth{queue="reads"} 25`, `griddle_refusals_total{limit="project-queries"} 28`)

	shop.Call("POST", "/events", oneView).Want(http.StatusOK, `"accepted":1`)
	blog.Call("POST", "/events", oneView).Want(http.StatusOK, `"accepted":1`)
	blog.Call("POST", "/web/timeseries", allTime).Want(http.StatusOK)

	hangUp()
	eventually(t, "every read has ended", func() bool {
		running, waiting := s.Admission.Reads()
		return running+waiting == 0 && endlessStatements(t, db) == 0
	})
	shop.Call("POST", "/web/timeseries", allTime).Want(http.StatusOK)
}

func TestAStatementIsBoundedInTimeAndMemory(t *testing.T) {
	s := apptest.On(t, heavy{schematest.New(t), endlessSQL}, withLimits(admission.Limits{QueryTime: 200 * time.Millisecond}))
	newShop(s).Call("POST", "/web/overview", allTime).Want(http.StatusGatewayTimeout, "query-time")

	s = apptest.On(t, heavy{schematest.New(t), "SELECT length(groupArray(number)) FROM numbers(100000000)"}, withLimits(admission.Limits{QueryMemory: 32 << 20}))
	newShop(s).Call("POST", "/web/overview", allTime).Want(http.StatusInsufficientStorage, "query-memory")
}

// stalled is a database that stores no event until it is let go.
type stalled struct {
	clickhouse.DB
	letGo chan struct{}
}

func (db stalled) Insert(ctx context.Context, batch clickhouse.Batch) error {
	if batch.Table == "events" {
		<-db.letGo
	}
	return db.DB.Insert(ctx, batch)
}

func TestAFloodOfWritesIsHeldToTheBodyMemory(t *testing.T) {
	const budget, batches, eventsInBatch = 1 << 20, 16, 2000
	db := stalled{schematest.New(t), make(chan struct{})}
	s := apptest.On(t, db, func(config *app.Config) { config.BodyMemory = budget })
	shop, batch := s.NewProject("shop"), strings.Repeat(oneView+"\n", eventsInBatch)
	letGo := sync.OnceFunc(func() { close(db.letGo) })
	defer letGo()

	fit := budget / len(batch)
	statuses := make(chan int, batches)
	for i := range fit {
		go func() { statuses <- send(t.Context(), s, shop.Path+"/events", batch) }()
		eventually(t, "a batch is held", func() bool { return s.Bodies.Held() == int64((i+1)*len(batch)) })
	}
	for range batches - fit {
		shop.Call("POST", "/events", batch).Want(http.StatusServiceUnavailable, "body-memory")
	}
	if held := s.Bodies.Held(); held > budget {
		t.Errorf("%d bytes are held", held)
	}
	s.NewProject("blog").Call("POST", "/web/overview", allTime).Want(http.StatusOK)

	letGo()
	for range fit {
		if status := <-statuses; status != http.StatusOK {
			t.Errorf("a batch that fitted got %d", status)
		}
	}
	shop.Call("POST", "/web/overview", allTime).Want(http.StatusOK, fmt.Sprintf(`"views":%d,`, fit*eventsInBatch))
	eventually(t, "no body is held", func() bool { return s.Bodies.Held() == 0 })
}

// firstRefusal repeats a call until it gets a 429, which must not come among the first few.
func firstRefusal(t *testing.T, allowed int, call func(attempt int) apptest.Reply) apptest.Reply {
	t.Helper()
	for attempt := range 20 * allowed {
		if reply := call(attempt); reply.Status == http.StatusTooManyRequests {
			if attempt < allowed {
				t.Errorf("call %d was refused, of %d that are allowed", attempt+1, allowed)
			}
			return reply
		}
	}
	t.Fatal("no call was refused")
	return apptest.Reply{}
}

func TestThePublicKeyHasARate(t *testing.T) {
	s := apptest.New(t, withLimits(admission.Limits{CaptureRate: 1}))
	for name, call := range map[string]func(*apptest.Project) apptest.Reply{
		"native": func(p *apptest.Project) apptest.Reply { return s.Call(p.Keys.Capture, "POST", p.Path+"/events", `[]`) },
		"posthog": func(p *apptest.Project) apptest.Reply {
			return s.Call("", "POST", "/batch/", `{"api_key":"`+p.Keys.Capture+`","batch":[`+viewNow+`]}`)
		},
	} {
		p := s.NewProject(name)
		firstRefusal(t, 5, func(int) apptest.Reply { return call(p) }).Want(http.StatusTooManyRequests, "capture-rate")
		s.Call(p.Keys.Write, "POST", p.Path+"/events", oneView).Want(http.StatusOK)
	}
}

func TestABrowserOverTheRateIsToldToRetry(t *testing.T) {
	s := apptest.New(t, withLimits(admission.Limits{CaptureRate: 1}))
	body := `{"api_key":"` + s.NewProject("shop").Keys.Capture + `","batch":[` + viewNow + `]}`
	for _, path := range []string{"/e/", "/i/v0/e/"} {
		var reply apptest.Reply
		eventually(t, "the rate is passed", func() bool {
			reply = s.Call("", "POST", path, body)
			return reply.Status != http.StatusOK
		})
		reply.Want(http.StatusServiceUnavailable, "capture-rate")
	}
}

func TestGuessingKeysIsSlowedDown(t *testing.T) {
	s := apptest.New(t)
	shop := s.NewProject("shop")
	for range 150 {
		s.Call("one revoked key", "GET", "/v1/me", nil).Want(http.StatusUnauthorized)
	}
	guess := func(attempt int) apptest.Reply { return s.Call(fmt.Sprint("guess", attempt), "GET", "/v1/me", nil) }
	firstRefusal(t, 99, guess).Want(http.StatusTooManyRequests, "sign-in-attempts")
	s.Call(shop.Keys.Read, "GET", "/v1/me", nil).Want(http.StatusOK)
	// A right guess must not stand out.
	firstRefusal(t, 1, func(attempt int) apptest.Reply {
		if attempt%2 == 0 {
			guess(10_000 + attempt)
			return apptest.Reply{}
		}
		return s.Call(s.AdminKey, "GET", "/v1/me", nil)
	})
}

func TestWrongTokensDoNotLockOutTheAdminKey(t *testing.T) {
	s := apptest.New(t)
	shop := s.NewProject("shop")
	capture := func(token string) apptest.Reply {
		return s.Call("", "POST", "/e/", `{"api_key":"`+token+`","batch":[`+viewNow+`]}`)
	}
	for attempt := range 150 {
		capture(fmt.Sprint("phc_", attempt)).Want(http.StatusUnauthorized)
		s.Call("", "GET", fmt.Sprintf("/array/other_%d/config", attempt), nil).Want(http.StatusUnauthorized)
	}
	s.Call(s.AdminKey, "POST", shop.Path+"/events", oneView).Want(http.StatusOK)
	// Nothing slows guesses here, so a right one must not stand out.
	if right, wrong := capture(s.AdminKey), capture("wrong"); right.Body != wrong.Body {
		t.Errorf("the admin key gets %s, and a wrong token %s", right.Body, wrong.Body)
	}

	firstRefusal(t, 99, func(attempt int) apptest.Reply {
		return s.Call(fmt.Sprint("guess", attempt), "POST", shop.Path+"/events", oneView)
	})
	s.Call(s.AdminKey, "GET", "/v1/projects", nil).Want(http.StatusOK)
}

func TestADeepRequestIsRefused(t *testing.T) {
	deep := `{"filters":` + strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000) + "}"
	apptest.New(t).NewProject("shop").Call("POST", "/web/overview", deep).Want(http.StatusUnprocessableEntity, "json-depth")
}
