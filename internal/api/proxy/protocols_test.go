package proxy

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	client "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/ext"

	"github.com/griddlehq/griddle/internal/base/npmpkg"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
	"github.com/griddlehq/griddle/internal/testenv"
)

const byParameter = "SELECT op, count() AS n, toFloat64(quantileExact(0.5)(took)) FROM spans WHERE $range AND service != {but:String} GROUP BY op ORDER BY op"

func (r *rig) connect(options client.Options) client.Conn {
	r.t.Helper()
	options.Auth.Database, options.MaxOpenConns = r.database, 1
	if options.Auth.Username != "" {
		options.Auth.Password = r.passwordOf(options.Auth.Username)
	}
	conn, err := client.Open(&options)
	must(r.t, err)
	r.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func (r *rig) ask(conn client.Conn) (answer string) {
	r.t.Helper()
	rows, err := conn.Query(client.Context(context.Background(), client.WithParameters(client.Parameters{"but": `it's\t`})), r.inRange(byParameter))
	must(r.t, err)
	defer rows.Close()
	for rows.Next() {
		var op string
		var count uint64
		var median float64
		must(r.t, rows.Scan(&op, &count, &median))
		answer += fmt.Sprintln(op, count, median)
	}
	must(r.t, rows.Err())
	return answer
}

// rewrites asks until the background has built the buckets.
func (r *rig) rewrites(conn client.Conn, want string) {
	r.t.Helper()
	before := r.served()
	eventually(r.t, "the statement is rewritten", func() bool {
		if got := r.ask(conn); got != want || want == "" {
			r.t.Fatalf("the answer is\n%s\nand not\n%s", got, want)
		}
		return r.served() > before
	})
}

func (r *rig) pinAll() {
	r.shapes.mutex.Lock()
	defer r.shapes.mutex.Unlock()
	for _, s := range r.shapes.all {
		s.locked(func() { s.pinned = true })
	}
}

func TestTheGoClientAsAReadOnlyUser(t *testing.T) {
	t.Parallel()
	r := newRig(t, reader)
	r.MinRows = 1
	login := client.Auth{Username: "reader"}
	want := r.ask(r.connect(client.Options{Addr: []string{r.server.NativeAddress}, Auth: login}))
	for _, method := range []client.CompressionMethod{client.CompressionNone, client.CompressionLZ4, client.CompressionZSTD} {
		r.rewrites(r.connect(client.Options{Addr: []string{r.nativeAt}, Auth: login, Compression: &client.Compression{Method: method}}), want)
		r.pinAll()
	}
	for _, method := range []client.CompressionMethod{client.CompressionNone, client.CompressionLZ4, client.CompressionGZIP} {
		r.rewrites(r.connect(client.Options{
			Addr: []string{strings.TrimPrefix(r.url, "http://")}, Protocol: client.HTTP, Auth: login, Compression: &client.Compression{Method: method},
			// Otherwise it turns its greeting's deadline into a setting.
			DialTimeout: time.Second,
		}), want)
	}

	// The server cannot read these, and says so only once it has sent the columns' names.
	r.spoil(0xff, 0xff, 0xff, 0x7f)
	before, conn := r.served(), r.connect(client.Options{Addr: []string{r.nativeAt}, Auth: login, Compression: &client.Compression{Method: client.CompressionLZ4}})
	if got := r.ask(conn) + r.ask(conn); got != want+want || r.served() != before {
		t.Errorf("with spoiled buckets, the answers are\n%s", got)
	}
	r.gives("failed", r.inRange(byParameter), r.as("reader").with(sent{"param_but": `it's\t`}))

	wrong, err := client.Open(&client.Options{Addr: []string{r.nativeAt}, Auth: client.Auth{Username: "reader", Password: "wrong"}})
	must(t, err)
	if err := wrong.Ping(t.Context()); err == nil || !strings.Contains(err.Error(), "Authentication failed") {
		t.Errorf("a wrong password gives %v", err)
	}
}

func TestAllElsePassesThroughTheNativeProtocol(t *testing.T) {
	t.Parallel()
	r, ctx := newRig(t), context.Background()
	r.MinRows = 1
	direct := r.connect(client.Options{Addr: []string{r.server.NativeAddress}})
	open := func() client.Conn {
		return r.connect(client.Options{Addr: []string{r.nativeAt}, Compression: &client.Compression{Method: client.CompressionLZ4}})
	}
	conn := open()
	r.rewrites(conn, r.ask(direct))
	r.pinAll()
	if err := conn.Exec(ctx, "SELECT throwIf(1)"); err == nil || !strings.Contains(err.Error(), "395") {
		t.Errorf("a failure gives %v", err)
	}

	batch, err := conn.PrepareBatch(ctx, "INSERT INTO spans (ts, op)")
	must(t, err)
	for range 50_000 {
		must(t, batch.Append(time.Unix(r.now-day, 0), "late"))
	}
	must(t, batch.Send())
	if got := r.ask(conn); got != r.ask(direct) || !strings.Contains(got, "late 50000") {
		t.Errorf("after an insert: %s", got)
	}

	conn = open()
	must(t, conn.Exec(ctx, "SET additional_table_filters = {'spans': 'took > 500'}"))
	must(t, direct.Exec(ctx, "SET additional_table_filters = {'spans': 'took > 500'}"))
	if got := r.ask(conn); got != r.ask(direct) {
		t.Errorf("after a SET: %s", got)
	}

	table, err := ext.NewTable("given", ext.Column("n", "UInt8"))
	must(t, err)
	must(t, table.Append(uint8(7)))
	var sum uint64
	must(t, open().QueryRow(client.Context(ctx, client.WithExternalTable(table)), "SELECT sum(n) FROM given WHERE n > 0").Scan(&sum))
	if sum != 7 {
		t.Errorf("external data sums to %d", sum)
	}

	// Progress comes while the query runs, and cancelling it ends it on the server.
	running, cancel := context.WithCancel(ctx)
	defer cancel()
	running = client.Context(running, client.WithQueryID(r.database), client.WithProgress(func(*client.Progress) { cancel() }))
	if err := open().QueryRow(running, "SELECT count() FROM system.numbers WHERE number > 0").Scan(&sum); err == nil {
		t.Error("an endless query has ended")
	}
	r.awaitEnd()
}

func TestANativeConnectionIsServedOnlyUnderItsOwnState(t *testing.T) {
	t.Parallel()
	testenv.OnlyLong(t)
	r := newRig(t)
	r.MinRows = 1
	conn, want := r.connect(client.Options{Addr: []string{r.nativeAt}}), r.ask(r.connect(client.Options{Addr: []string{r.server.NativeAddress}}))
	r.rewrites(conn, want)
	r.pinAll()
	// This is how the proxy's own connections look once the user has been given another role.
	asker := caller{upstream: r.Native, Login: remote.Login{User: defaultUser, Database: r.database}}
	stale := *r.logins.find(asker).stateUnder(asker)
	stale.hash++
	eventually(t, "the background is idle", func() bool { return r.builds.Len() == 0 })
	r.logins.find(asker).states.Set(stateKey(asker), &stale)
	if before := r.served(); r.ask(conn) != want || r.served() != before {
		t.Error("it was served")
	}
	r.rewrites(conn, want)
}

func (r *rig) awaitEnd() {
	r.t.Helper()
	eventually(r.t, "the query has ended on the server", func() bool {
		return r.run("SELECT count() FROM system.processes WHERE query_id = '"+r.database+"'") == "0"
	})
}

func TestTLSOnBothSides(t *testing.T) {
	t.Parallel()
	testenv.OnlyLong(t)
	inner := newRig(t)
	secure := httptest.NewTLSServer(inner.Handler())
	t.Cleanup(secure.Close)
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: secure.TLS.Certificates})
	must(t, err)
	go inner.ServeNative(t.Context(), listener)
	upstream := func(dsn string) *remote.Upstream {
		parsed, err := remote.ParseUpstream(dsn)
		must(t, err)
		return &parsed
	}
	r := inFrontOf(t, inner.server, Config{
		HTTP: upstream(secure.URL + "?skip_verify=true"), Native: upstream("clickhouse://" + listener.Addr().String() + "?secure=true&skip_verify=true"), MinRows: 1,
	})
	r.database, r.now = inner.database, inner.now
	r.gives("", r.inRange(chart), warm)
	r.rewrites(r.connect(client.Options{Addr: []string{r.nativeAt}}), r.ask(r.connect(client.Options{Addr: []string{r.server.NativeAddress}})))

	unverified := inFrontOf(t, inner.server, Config{HTTP: upstream(secure.URL)})
	if got := unverified.send(unverified.url, "SELECT 1", nil); got.status != http.StatusBadGateway {
		t.Errorf("an unknown certificate gives %d", got.status)
	}
}

func TestEveryFormOfHTTPRequest(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	sql := r.inRange(byParameter)
	r.gives("", sql, warm.with(sent{"param_but": "cart"}))
	want := r.send(r.server.HTTPDSN(), sql, sent{"param_but": "cart", "default_format": "TSV"}).body

	var zipped, multi bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, _ = io.WriteString(zipper, sql)
	must(t, zipper.Close())
	parts := multipart.NewWriter(&multi)
	must(t, errors.Join(parts.WriteField("query", sql), parts.WriteField("param_but", "cart"), parts.Close()))
	for name, form := range map[string]struct{ method, inURL, body, header, value string }{
		"in the URL": {"GET", "param_but=cart&query=" + url.QueryEscape(sql) + ";", "", "Accept", "*/*"},
		"in both":    {"POST", "param_but=cart&query=SELECT", strings.TrimPrefix(sql, "SELECT "), "Accept", "*/*"},
		"compressed": {"POST", "param_but=cart&enable_http_compression=1", zipped.String(), "Content-Encoding", "gzip"},
		"multipart":  {"POST", "", multi.String(), "Content-Type", parts.FormDataContentType()},
		"progress":   {"POST", "param_but=cart&send_progress_in_http_headers=1", "/* " + strings.Repeat("panel ", 99) + "*/" + sql, "Expect", "100-continue"},
	} {
		request, err := http.NewRequest(form.method, r.url+"/?"+form.inURL, strings.NewReader(form.body))
		must(t, err)
		request.Header.Set(form.header, form.value)
		request.Header.Set("X-ClickHouse-Database", r.database)
		if got := r.do(request); got.body != want || got.tier != "precompute" {
			t.Errorf("%s: %d by %s %s: %s", name, got.status, got.tier, got.reason, got.body)
		}
	}

	rows := strings.Repeat(fmt.Sprintf("%d.000\tlate\n", r.now-day), 200_000)
	r.send(r.url, "INSERT INTO spans (ts, op) FORMAT TSV\n"+rows, nil)
	r.send(r.url, rows, sent{"query": "INSERT INTO spans (ts, op) FORMAT TSV", "send_progress_in_http_headers": "1"})
	if got := r.run("SELECT count() FROM spans WHERE op = 'late'"); got != "400000" {
		t.Errorf("the inserts stored %s rows", got)
	}
}

func TestProgressIsStreamedAndHangingUpCancels(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	conn, err := net.Dial("tcp", strings.TrimPrefix(r.url, "http://"))
	must(t, err)
	defer conn.Close()
	_, err = fmt.Fprintf(conn, "GET /?query_id=%s&send_progress_in_http_headers=1&cancel_http_readonly_queries_on_client_close=1&query=%s HTTP/1.1\r\nHost: x\r\n\r\n",
		r.database, url.QueryEscape("SELECT count() FROM system.numbers"))
	must(t, err)
	for lines, line := bufio.NewReader(conn), ""; !strings.HasPrefix(line, "X-ClickHouse-Progress"); {
		line, err = lines.ReadString('\n')
		must(t, err)
	}
	must(t, conn.Close())
	r.awaitEnd()
}

var nodeClient = npmpkg.Package{
	Name: "@clickhouse/client", Version: "1.25.0", Files: []string{"dist/*.js", "dist/*/*.js", "dist/*/*/*.js"},
	Integrity: "sha512-sxoCDlA8iOEGpGrJzl9SeNvG7II6e5kSeo0JI4Mru2QhwhjydWuDEE55ryZg3vIJ0CSJ1bhn9+Xtnuvf1BZT/w==",
}

func TestTheNodeClientAsAReadOnlyUser(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("node"); err != nil {
		testenv.Lacks(t, "install Node.js")
	}
	dir, err := nodeClient.Fetch(t.Context(), io.Discard)
	must(t, err)
	r := newRig(t, reader)
	run := func(address string) string {
		command := exec.Command("node", filepath.Join("testdata", "client.cjs"), dir, address, r.inRange(byParameter))
		command.Env, command.Stderr = append(os.Environ(), "PASSWORD="+r.passwordOf("reader")), os.Stderr
		printed, err := command.Output()
		must(t, err)
		return string(printed)
	}
	if got, want := run(r.url), run(r.server.HTTPDSN()); got != want || r.served() != 2 || !strings.Contains(got, "op4") {
		t.Errorf("%d were rewritten, and it printed\n%s\nand not\n%s", r.served(), got, want)
	}
}

func TestTheGuideHasEveryReason(t *testing.T) {
	guide, err := os.ReadFile("../../../docs/guides/proxy.md")
	must(t, err)
	for reason := range explanations {
		if !bytes.Contains(guide, []byte("`"+reason+"`")) {
			t.Errorf("it lacks %s", string(reason))
		}
	}
}
