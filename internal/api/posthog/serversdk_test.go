package posthog_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/posthog/posthog-go"

	"github.com/griddlehq/griddle/internal/api/capture/capturetest"
	"github.com/griddlehq/griddle/internal/base/npmpkg"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
	"github.com/griddlehq/griddle/internal/store/event"
	"github.com/griddlehq/griddle/internal/testenv"
)

const sessionID = "019ca8e3-7a00-7000-8000-000000000001"

var (
	paidAt    = time.Now().AddDate(0, 0, -80).UTC().Truncate(time.Second)
	nodeFiles = []string{"package.json", "dist/*.js", "dist/*/*.js", "dist/*/*/*.js", "dist/*/*/*/*.js"}
	node5     = npmpkg.Package{Name: "posthog-node", Version: "5.74.0", Files: nodeFiles,
		Integrity: "sha512-lAnGzPVobruQ7rZe45kzcXKZAcCK3J+1dMNS3WOOdx9mnM4ECRc2WRxBdS1ncBO/h/vDtHIEmcuIr/LUxxze5w=="}
	node6 = npmpkg.Package{Name: "posthog-node", Version: "6.0.5", Files: nodeFiles,
		Integrity: "sha512-trvLy4y6I2SDU9DOJ6vVv3n2Gw8Jp1mbbaxSGGsrgO9ihF2l4Mz/AgVVdTSV9DPv7Y+VeQnfpE6I8ipJlAMtzg=="}
	nodeCore = npmpkg.Package{Name: "@posthog/core", Version: "1.73.0", Files: nodeFiles[:4],
		Integrity: "sha512-6yTdmJndp9E5xWzjOeuLErAFlxvEdQQGwgnmXcZKx/lAwrULKVYNLYGmVtYU1oaCQystfnP92lUdxHDANlQc0A=="}
)

// backend is a project that a server SDK sends to. The reply to the first batch
// is lost after it was stored, so the SDK has to send that batch again.
type backend struct {
	capturetest.Project
	host    string
	batches atomic.Int64
}

func newBackend(t *testing.T, server *apptest.Server, capturePath string) *backend {
	// A server's events are not held to the allowed hostnames.
	b := &backend{Project: capturetest.NewProject(t, server, filepath.Base(t.Name()), "shop.test")}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == capturePath && b.batches.Add(1) == 1 {
			server.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		server.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	b.host = front.URL
	return b
}

func (b *backend) check(t *testing.T) {
	t.Helper()
	if b.batches.Load() < 2 {
		t.Errorf("the SDK sent %d batches to the expected route, and so no retry", b.batches.Load())
	}
	view := b.Only(event.Pageview).From("ada").Want("$pathname", "/größe", "on", "false", "$raw_user_agent", "")
	if view.SessionID != sessionID {
		t.Errorf("the session is %q", view.SessionID)
	}
	// A machine under load can be slow enough to pass for one with a wrong clock.
	if at := b.Only("paid").Timestamp; at.Sub(paidAt).Abs() > time.Minute {
		t.Errorf("paid is stored at %v", at)
	}
	if set := b.Only("$identify").Properties.Get("$set").Text(); !strings.Contains(set, `"plan":"pro"`) {
		t.Errorf("$identify sets %s", set)
	}
	b.Only("$create_alias").From("ada").Want("alias", "a.l")
	b.Call(http.MethodGet, "/profiles/a.l", nil).Want(http.StatusOK, `{"id":"ada"`, `"plan":"pro"`, `"aliases":["a.l"]`)
	b.WantOverview(capturetest.Overview{Visitors: 1, Views: 1, Sessions: 1})
}

func TestNodeSDK(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("node"); err != nil {
		testenv.Lacks(t, "this test needs Node.js")
	}
	server := apptest.New(t)
	for capturePath, release := range map[string]npmpkg.Package{"/batch/": node5, "/i/v1/analytics/events": node6} {
		t.Run(release.Version, func(t *testing.T) {
			modules := t.TempDir()
			for _, dependency := range []npmpkg.Package{release, nodeCore} {
				dir, err := dependency.Fetch(t.Context(), nil)
				must(t, err)
				must(t, os.CopyFS(filepath.Join(modules, dependency.Name), os.DirFS(dir)))
			}
			b := newBackend(t, server, capturePath)
			node := exec.CommandContext(t.Context(), "node", "testdata/node.cjs", b.host, b.Keys.Capture, sessionID, paidAt.Format(time.RFC3339))
			node.Env = append(os.Environ(), "NODE_PATH="+modules)
			if output, err := node.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, output)
			}
			b.check(t)
		})
	}
}

func TestGoSDK(t *testing.T) {
	t.Parallel()
	server := apptest.New(t)
	f := func(name, capturePath string, config sdk.Config) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBackend(t, server, capturePath)
			config.Endpoint = b.host
			config.Interval = 50 * time.Millisecond
			outcomes := make(outcomes, 4)
			config.Logger, config.Callback = testLogger{t}, outcomes
			client, err := sdk.NewWithConfig(b.Keys.Capture, config)
			must(t, err)
			on, err := client.IsFeatureEnabled(sdk.FeatureFlagPayload{Key: "redesign", DistinctId: "ada", SendFeatureFlagEvents: new(false)})
			must(t, err)
			view := sdk.Properties{"$current_url": "https://elsewhere.test/größe", "$session_id": sessionID, "on": on}
			must(t, client.Enqueue(sdk.Capture{DistinctId: "ada", Event: event.Pageview, Properties: view}))
			must(t, client.Enqueue(sdk.Capture{DistinctId: "ada", Event: "paid", Timestamp: paidAt}))
			must(t, client.Enqueue(sdk.Identify{DistinctId: "ada", Properties: sdk.Properties{"plan": "pro"}}))
			must(t, client.Enqueue(sdk.Alias{DistinctId: "ada", Alias: "a.l"}))
			// A client that is closing does not retry.
			for range 4 {
				select {
				case err := <-outcomes:
					must(t, err)
				case <-time.After(45 * time.Second):
					t.Fatal("the SDK never told what became of a message")
				}
			}
			must(t, client.Close())
			b.check(t)
		})
	}
	f("v0", "/batch/", sdk.Config{})
	f("v0-gzip", "/batch/", sdk.Config{Compression: sdk.CompressionGzip})
	for _, compression := range []sdk.CompressionMode{sdk.CompressionZstd, sdk.CompressionDeflate, sdk.CompressionBrotli} {
		f("v1-"+compression.String(), "/i/v1/analytics/events", sdk.Config{CaptureMode: sdk.CaptureModeAnalyticsV1, Compression: compression})
	}
}

// outcomes has the end of each message that the SDK was given.
type outcomes chan error

func (o outcomes) Success(sdk.APIMessage)              { o <- nil }
func (o outcomes) Failure(_ sdk.APIMessage, err error) { o <- err }

type testLogger struct{ *testing.T }

func (l testLogger) Debugf(string, ...any)                  {}
func (l testLogger) Warnf(format string, arguments ...any)  { l.Logf(format, arguments...) }
func (l testLogger) Errorf(format string, arguments ...any) { l.Logf(format, arguments...) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
