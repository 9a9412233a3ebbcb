package proxy

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
)

var (
	reader   = chtest.User{Name: "reader", Grants: []string{"SELECT ON shop.spans"}, ReadOnly: true}
	tenant   = chtest.User{Name: "tenant", Grants: reader.Grants, RowPolicies: map[string]map[string]string{"shop": {"spans": "service = 'cart'"}}}
	narrow   = chtest.User{Name: "narrow", Grants: []string{"SELECT(ts, service) ON shop.spans"}}
	limited  = chtest.User{Name: "limited", Grants: reader.Grants, Limit: 2}
	outsider = chtest.User{Name: "outsider"}
)

func TestNoOneSeesMoreThanTheirLoginAllows(t *testing.T) {
	t.Parallel()
	r := newRig(t, reader, tenant, narrow, limited, outsider)
	sql := r.inRange(chart)
	r.gives("", sql, warm)
	r.gives("not_built", sql, r.as("reader"))
	r.gives("", sql, warm.with(r.as("reader")))
	r.gives("setting", sql, warm.with(r.as("limited")))
	r.gives("row_policy", sql, warm.with(r.as("tenant")))
	for _, refused := range []sent{r.as("narrow"), r.as("outsider"), {"X-ClickHouse-User": "reader", "X-ClickHouse-Key": "wrong"}, {"user": "reader"}} {
		for _, extra := range []sent{refused, warm.with(refused)} {
			if got := r.send(r.url, sql, extra); r.compare(sql, extra) == "" || got.status == http.StatusOK {
				t.Errorf("%v got %d %s", extra, got.status, got.body)
			}
		}
	}

	page := func(user, password string) reply {
		request, err := http.NewRequest(http.MethodGet, r.url+PagePath, nil)
		must(t, err)
		request.SetBasicAuth(user, password)
		return r.do(request)
	}
	r.send(r.url, "SELECT 'a secret' AS `<b>`", r.as("reader"))
	own, others := page("reader", r.passwordOf("reader")).body, page("outsider", r.passwordOf("outsider")).body
	if !strings.Contains(own, "quantileExact(?)(took)") || !strings.Contains(own, "&lt;b&gt;") || strings.Contains(own, "secret") || strings.Contains(others, "spans") {
		t.Errorf("one page has\n%s\nand the other\n%s", own, others)
	}
	if got := page("reader", "wrong"); got.status != http.StatusUnauthorized {
		t.Errorf("the page takes a wrong password: %d", got.status)
	}

	r.gives("", sql, sent{"user": "reader", "password": r.passwordOf("reader")})
	written := r.log.String() + r.send(r.url+"/metrics?", "", nil).body
	must(t, filepath.WalkDir(r.Dir, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		written += path + string(content)
		return err
	}))
	if strings.Contains(written, r.passwordOf("reader")) {
		t.Error("a password is in the log, the metrics or a file")
	}
}

func TestAChangeOfAccessHoldsOnTheNextRequest(t *testing.T) {
	t.Parallel()
	r := newRig(t, reader)
	sql, password := r.inRange(chart), r.as("reader")
	restartWith := func(user chtest.User) {
		r.server.Kill()
		must(t, r.server.SetUsers(user))
		must(t, r.server.Run(t.Context()))
	}
	revoked, policed, renamed := reader, reader, reader
	revoked.Grants, policed.RowPolicies, renamed.Name = []string{"SELECT(ts, service) ON shop.spans"}, tenant.RowPolicies, "another"
	for _, changed := range []chtest.User{revoked, policed, renamed} {
		eventually(t, "it is rewritten", func() bool { return r.compare(sql, warm.with(password)) == "" })
		restartWith(changed)
		// The second has connections that the restart has not broken.
		for range 2 {
			if r.compare(sql, password) == "" {
				t.Errorf("it is still rewritten for %+v", changed)
			}
		}
		restartWith(reader)
	}
}

func TestSettingsAndSessionsAreKeptApart(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	sql := r.inRange("SELECT toString(cost) AS c, count() FROM spans WHERE $range AND cost = 1.5 GROUP BY c")
	r.gives("", sql, warm)
	r.gives("", sql, sent{"max_execution_time": "60", "log_comment": "panel 7", "limit": "1", "max_result_rows": "2000", "result_overflow_mode": "break"})
	r.gives("not_built", sql, sent{"output_format_decimal_trailing_zeros": "1"})
	r.gives("setting", sql, sent{"final": "1"})

	for i, change := range []string{"SET additional_table_filters = {'spans': 'took > 500'}", "CREATE TEMPORARY TABLE spans (ts DateTime, cost UInt8)"} {
		session := sent{"session_id": r.database + strings.Repeat("x", i)}
		r.gives("", sql, session)
		r.send(r.server.HTTPDSN(), change, session)
		r.gives("session", sql, session)
	}
}
