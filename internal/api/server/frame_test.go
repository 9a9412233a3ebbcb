package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/griddlehq/griddle/internal/api/admission"
	"github.com/griddlehq/griddle/internal/api/capture"
	"github.com/griddlehq/griddle/internal/api/httpbody"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/schema/schematest"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/ops/metrics"
	"github.com/griddlehq/griddle/internal/store/ingest"
	"github.com/griddlehq/griddle/internal/store/project"
)

const adminKey = "the-admin-key"

type message struct {
	Text string `json:"text"`
}

// frame is a server with one more route, POST /v1/echo, which answers with its
// body unless during fails.
type frame struct {
	*Server
	t      *testing.T
	log    bytes.Buffer
	during func(context.Context) error
}

func newFrame(t *testing.T) *frame {
	t.Helper()
	db := schematest.New(t)
	projects, err := project.Open(t.Context(), db)
	if err == nil {
		_, err = projects.SetAdminKey(t.Context(), adminKey)
	}
	if err != nil {
		t.Fatal(err)
	}
	f := &frame{t: t, during: func(context.Context) error { return nil }}
	log := slog.New(slog.NewTextHandler(&f.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	counts := metrics.New("test")
	f.Server = New(Services{
		Log: log, DB: db, Projects: projects, Metrics: counts, Bodies: &httpbody.Budget{Limit: maxDataBytes},
		Admission: admission.New(admission.Limits{}, projects, capture.Proxies{}.Address, counts.Refused),
	})
	serverRoute(f.Server, route{ID: "echo", Method: http.MethodPost, Path: "/v1/echo", Needs: project.Admin},
		func(ctx context.Context, _ project.Caller, in *body[message]) (message, error) {
			return in.Body, f.during(ctx)
		})
	return f
}

func echoRequest(content string, headers ...string) *http.Request {
	request := httptest.NewRequest(http.MethodPost, "/v1/echo", strings.NewReader(content))
	request.Header.Set("Authorization", "Bearer "+adminKey)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return request
}

func (f *frame) want(request *http.Request, status int, fragment string) *httptest.ResponseRecorder {
	f.t.Helper()
	reply := httptest.NewRecorder()
	f.ServeHTTP(reply, request)
	if reply.Code != status || !strings.Contains(reply.Body.String(), fragment) {
		f.t.Errorf("got %d %.300s, want %d with %q", reply.Code, reply.Body, status, fragment)
	}
	if got := reply.Header().Get("Content-Type"); status >= 400 && got != "application/problem+json" {
		f.t.Errorf("the Content-Type of a %d is %q", status, got)
	}
	return reply
}

func TestErrorsBecomeProblemsThatHoldNoSQL(t *testing.T) {
	f := newFrame(t)
	fails := func(during func(context.Context) error, status int, fragment string) http.Header {
		t.Helper()
		f.during = during
		reply := f.want(echoRequest(`{"text":""}`), status, fragment)
		if strings.Contains(reply.Body.String(), "private") {
			t.Errorf("the reply leaks: %s", reply.Body)
		}
		return reply.Header()
	}
	returning := func(err error) func(context.Context) error {
		return func(context.Context) error { return fmt.Errorf("handle: %w", err) }
	}
	running := func(sql string, settings clickhouse.Settings) func(context.Context) error {
		return func(ctx context.Context) error {
			_, err := f.DB.Query(ctx, clickhouse.Statement{SQL: sql, Settings: settings}, func(clickhouse.Row) error { return nil })
			return err
		}
	}

	fails(returning(query.Invalidf("filters[0].op", "is odd")), 422, `"detail":"filters[0].op: is odd"`)
	fails(returning(source.ErrStatementTooLong), 422, "fewer filters")
	if header := fails(returning(ingest.ErrBusy), 503, "again"); header.Get("Retry-After") == "" {
		t.Error("a 503 lacks Retry-After")
	}
	fails(running("SELECT sum(number) AS private FROM system.numbers", clickhouse.Settings{"max_execution_time": "0.01"}), 504, "time")
	fails(running("SELECT uniqExact(number) AS private FROM system.numbers", clickhouse.Settings{"max_memory_usage": "1000000"}), 507, "memory")
	fails(running("SELECT private_column", nil), 500, "log")
	fails(func(context.Context) error { panic("private panic") }, 500, "log")

	for _, cause := range []string{"private_column", "private panic"} {
		if !strings.Contains(f.log.String(), cause) {
			t.Errorf("the log lacks %q", cause)
		}
	}
	if strings.Contains(f.log.String(), adminKey) {
		t.Error("the log holds the key")
	}
}

func TestAnInvalidParameterIsNotPlacedInTheBody(t *testing.T) {
	f := newFrame(t)
	serverRoute(f.Server, route{ID: "refuse", Method: http.MethodGet, Path: "/v1/echo", Needs: project.Admin},
		func(context.Context, project.Caller, *none) (none, error) {
			return none{}, query.Invalidf("from", "is odd")
		})
	request := echoRequest("")
	request.Method = http.MethodGet
	f.want(request, 422, `"location":"query.from"`)
}

func TestUnknownRoutesAndMethods(t *testing.T) {
	f := newFrame(t)
	f.want(httptest.NewRequest("GET", "/v1/nothing", nil), 404, "no such route")
	if allow := f.want(httptest.NewRequest("PUT", "/v1/projects", nil), 405, "GET or POST").Header().Get("Allow"); allow != "GET, POST" {
		t.Errorf("Allow is %q", allow)
	}
}

func compress(t *testing.T, encoding, text string) string {
	t.Helper()
	var packed bytes.Buffer
	var w io.WriteCloser = gzip.NewWriter(&packed)
	if encoding == "zstd" {
		w, _ = zstd.NewWriter(&packed)
	}
	_, err := io.WriteString(w, text)
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func TestBodies(t *testing.T) {
	f := newFrame(t)
	const small = `{"text":"hello"}`
	largest := small + strings.Repeat(" ", maxRequestBytes-len(small))

	f.want(echoRequest(largest), 200, "hello")
	f.want(echoRequest(largest+" "), 413, "1 MiB")
	ofUnknownLength := echoRequest(largest + " ")
	ofUnknownLength.ContentLength = -1
	f.want(ofUnknownLength, 413, "1 MiB")

	for _, encoding := range []string{"gzip", "zstd"} {
		packed := compress(t, encoding, largest)
		f.want(echoRequest(packed, "Content-Encoding", encoding), 200, "hello")
		f.want(echoRequest(compress(t, encoding, largest+" "), "Content-Encoding", encoding), 413, "decompression")
		f.want(echoRequest(packed[:len(packed)-3], "Content-Encoding", encoding), 400, "cannot be read")
		f.want(echoRequest(small, "Content-Encoding", encoding), 400, "cannot be read")
	}
	f.want(echoRequest(small, "Content-Encoding", "lz4"), 415, "gzip, deflate, br or zstd")

	f.want(echoRequest(small, "Content-Type", "application/x-www-form-urlencoded"), 200, "hello")
	f.want(echoRequest(`{"text":`), 400, "body: unexpected end")
	f.want(echoRequest(``), 400, "body is required")
}

func TestReadinessFollowsTheDatabase(t *testing.T) {
	f := newFrame(t)
	f.want(httptest.NewRequest("GET", "/readyz", nil), 200, "ok")
	if err := f.DB.Close(); err != nil {
		t.Fatal(err)
	}
	f.want(httptest.NewRequest("GET", "/readyz", nil), 503, "database")
}

// watchedListener tells when the server has stopped taking connections.
type watchedListener struct {
	net.Listener
	closed chan struct{}
}

func (l watchedListener) Close() error {
	defer close(l.closed)
	return l.Listener.Close()
}

func TestStoppingLetsRequestsFinish(t *testing.T) {
	f := newFrame(t)
	inner, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	listener := watchedListener{inner, make(chan struct{})}
	serving, stop := context.WithCancel(t.Context())
	f.during = func(ctx context.Context) error {
		stop()
		<-listener.closed
		return ctx.Err()
	}
	stopped := make(chan error)
	go func() { stopped <- f.Serve(serving, listener) }()

	request := echoRequest(`{"text":""}`)
	request.RequestURI, request.URL.Scheme, request.URL.Host = "", "http", listener.Addr().String()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(response.Body.Close(), <-stopped); err != nil || response.StatusCode != http.StatusOK {
		t.Errorf("status %d, error %v", response.StatusCode, err)
	}
}

// hungUp is a connection whose caller has gone.
type hungUp struct {
	http.ResponseWriter
	statuses []int
}

func (w *hungUp) WriteHeader(status int)  { w.statuses = append(w.statuses, status) }
func (*hungUp) Write([]byte) (int, error) { return 0, net.ErrClosed }

func TestACallerWhoHangsUpGetsOneStatus(t *testing.T) {
	f := newFrame(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	w := &hungUp{ResponseWriter: httptest.NewRecorder()}
	f.ServeHTTP(w, echoRequest(`{"text":"hello"}`).WithContext(ctx))
	if len(w.statuses) != 1 {
		t.Errorf("wrote the statuses %v, and net/http warns of any but the first", w.statuses)
	}
}
