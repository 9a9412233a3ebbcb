package proxy

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
	"github.com/griddlehq/griddle/internal/db/clickhouse/testserver"
)

// rig is a proxy in front of a real server, which has the table spans in a database of the test's own.
type rig struct {
	*Proxy
	t                       *testing.T
	server                  *testserver.Server
	database, url, nativeAt string
	log                     *lockedBuffer
	// now is when the table's rows end. They begin four days before.
	now int64
}

type lockedBuffer struct {
	sync.Mutex
	bytes.Buffer
}

func (b *lockedBuffer) Write(text []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.Buffer.Write(text)
}

func (b *lockedBuffer) String() string {
	b.Lock()
	defer b.Unlock()
	return b.Buffer.String()
}

const (
	day          = 86_400
	spansColumns = `(ts DateTime64(3), id UInt64, service LowCardinality(String), op String, took UInt32, cost Decimal(12, 2), score Nullable(Int32),
		tags Array(String), attrs Map(LowCardinality(String), String), kind Enum8('client' = 1, 'server' = 2), slow UInt8 ALIAS took > 900)`
	spansEngine = "ENGINE = MergeTree PARTITION BY toDate(ts) ORDER BY (service, toDateTime(ts))"
)

func newRig(t *testing.T, users ...chtest.User) *rig {
	t.Helper()
	r := inFrontOf(t, chtest.NewServer(t, users...).Server, Config{})
	if len(users) > 0 {
		r.database = "shop"
	}
	r.createDatabase()
	r.run("CREATE TABLE spans " + spansColumns + spansEngine)
	r.fill("spans", 0, 6000, r.now-4*day, r.now)
	return r
}

func (r *rig) createDatabase() {
	database := r.database
	r.database = "default"
	r.run("CREATE DATABASE " + database)
	r.database = database
	r.t.Cleanup(func() { r.run("DROP DATABASE " + database) })
}

func inFrontOf(t *testing.T, server *testserver.Server, config Config) *rig {
	t.Helper()
	r := &rig{t: t, server: server, database: chtest.UniqueName(), log: &lockedBuffer{}, now: time.Now().Unix()}
	upstream := func(dsn string) *remote.Upstream {
		parsed, err := remote.ParseUpstream(dsn)
		must(t, err)
		return &parsed
	}
	config.HTTP, config.Native = cmp.Or(config.HTTP, upstream(server.HTTPDSN())), cmp.Or(config.Native, upstream(server.DSN()))
	config.Engine, config.Dir = chtest.NewEmbedded(t), filepath.Join(t.TempDir(), "buckets")
	config.Log = slog.New(slog.NewTextHandler(r.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	var err error
	r.Proxy, err = New(t.Context(), config)
	must(t, err)
	front := httptest.NewServer(r.Handler())
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	r.url, r.nativeAt = front.URL, listener.Addr().String()
	var serving sync.WaitGroup
	serving.Go(func() { r.ServeNative(t.Context(), listener) })
	t.Cleanup(func() {
		front.Close()
		serving.Wait()
		must(t, r.Close())
		if t.Failed() {
			t.Logf("the proxy's log:\n%.6000s", r.log)
		}
	})
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r *rig) fill(table string, first, rows int, from, to int64) {
	r.t.Helper()
	r.run(fmt.Sprintf(`INSERT INTO %s WITH x -> cityHash64(number, x) AS h
		SELECT fromUnixTimestamp64Milli(toInt64(%d + if(h(0) %% 9 = 0, intDiv(h(1) %% %d, 3600000) * 3600000 - %[2]d %% 3600000 + h(9) %% 2 * 3599999, h(1) %% %[3]d))), number,
			['cart', 'auth', 'mail'][1 + h(2) %% 3], concat('op', toString(h(3) %% 5)), h(4) %% 1000, h(5) %% 10000 / 100, if(h(6) %% 3 = 0 OR h(2) %% 3 = 2, NULL, h(7) %% 50 - 9),
			arraySlice(['a', 'b', 'c'], 1, h(8) %% 4), map('v', toString(h(10) %% 2)), 1 + h(11) %% 2
		FROM numbers(%d, %d)`, table, from*1000, (to-from)*1000, first, rows))
}

type reply struct {
	status             int
	body, tier, reason string
	header             http.Header
}

// sent is what a request has beside its statement. A name that begins with X- is a header.
type sent map[string]string

var warm = sent{WarmHeader: "1"}

func (s sent) with(more sent) sent {
	all := sent{}
	for _, each := range []sent{s, more} {
		for name, value := range each {
			all[name] = value
		}
	}
	return all
}

func (r *rig) send(to, sql string, extra sent) reply {
	r.t.Helper()
	values, header := url.Values{"database": {r.database}, "default_format": {"TSVWithNamesAndTypes"}}, http.Header{}
	for name, value := range extra {
		if strings.HasPrefix(name, "X-") {
			header.Set(name, value)
		} else {
			values.Set(name, value)
		}
	}
	request, err := http.NewRequestWithContext(context.Background(), http.MethodPost, to+"/?"+values.Encode(), strings.NewReader(sql))
	must(r.t, err)
	request.Header = header
	return r.do(request)
}

func (r *rig) do(request *http.Request) reply {
	r.t.Helper()
	response, err := http.DefaultClient.Do(request)
	must(r.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(r.t, err)
	return reply{response.StatusCode, string(body), response.Header.Get(TierHeader), response.Header.Get(ReasonHeader), response.Header}
}

func (r *rig) run(sql string) string {
	r.t.Helper()
	got := r.send(r.server.HTTPDSN(), sql, sent{"default_format": "TSV", "mutations_sync": "2"})
	if got.status != http.StatusOK {
		r.t.Fatalf("%s: %s", sql, got.body)
	}
	return strings.TrimSpace(got.body)
}

// compare holds the proxy's answer against the server's, and gives the reason for which the statement passed through, if it did.
func (r *rig) compare(sql string, extra sent) (reason string) {
	r.t.Helper()
	want, got := r.send(r.server.HTTPDSN(), sql, extra), r.send(r.url, sql, extra)
	if want.status != got.status || want.status == http.StatusOK && !sameLine(want.body, got.body) || want.header.Get(exceptionHeader) != got.header.Get(exceptionHeader) {
		r.t.Errorf("%s %v\nthe server: %d %.700s\nthe proxy, by %s %s: %d %.700s", sql, extra, want.status, want.body, got.tier, got.reason, got.status, got.body)
	}
	if (got.tier == "precompute") != (got.reason == "") {
		r.t.Errorf("%s: the tier is %q and the reason %q", sql, got.tier, got.reason)
	}
	return got.reason
}

// gives also wants a reason, which is "" for a statement that is rewritten.
func (r *rig) gives(reason, sql string, extra sent) {
	r.t.Helper()
	if got := r.compare(sql, extra); got != reason {
		r.t.Errorf("%s %v: the reason is %q, not %q", sql, extra, got, reason)
	}
}

// inRange puts the last three days and a bit in the place of $range.
func (r *rig) inRange(sql string) string {
	return strings.ReplaceAll(sql, "$range", fmt.Sprintf("ts >= toDateTime(%d) AND ts <= toDateTime(%d)", r.now-3*day-1234, r.now))
}

func (r *rig) served() uint64 {
	_, total, _ := r.report.copied()
	return total.counts[""]
}

func (r *rig) passwordOf(user string) string {
	parsed, err := url.Parse(r.server.DSNOf(user))
	must(r.t, err)
	password, _ := parsed.User.Password()
	return password
}

func (r *rig) as(user string) sent {
	return sent{"X-ClickHouse-User": user, "X-ClickHouse-Key": r.passwordOf(user)}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never came about that %s", what)
		}
	}
}

const chart = "SELECT toStartOfHour(ts) AS t, service, count(), quantileExact(0.9)(took) AS p90 FROM spans WHERE $range GROUP BY t, service ORDER BY t, service"
