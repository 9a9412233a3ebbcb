package tracker_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/griddlehq/griddle/internal/api/tracker"
	"github.com/griddlehq/griddle/internal/browsertest"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

// The other tests read what the script sends. This one holds that the server makes the right rows of it.
func TestVisitIsStored(t *testing.T) {
	const sql = `SELECT [
		arrayStringConcat(arraySort(groupArrayIf(page, is_view)), ' '),
		anyIf(utm_source, page = '/' AND is_view),
		anyIf(external_url, external_url != ''),
		anyIf(left_page, left_after_ms IS NOT NULL AND left_scroll = 10000 AND event = '$pageleave'),
		anyIf(page, fcp_ms > 0),
		any(browser),
		format('{} visitor, {} session, {} bots', uniqExact(visitor), uniqExact(session_key), countIf(is_bot))]
	FROM events WHERE project_id = {project:UInt64}`
	want := []string{"/ /pricing", "mail", "http://partner.test/offer", "/pricing", "/", "Chrome", "1 visitor, 1 session, 0 bots"}

	browser, server := browsertest.Launch(t), apptest.New(t)
	for name, option := range map[string]string{"default": "", "cookieless": "data-cookieless"} {
		t.Run(name, func(t *testing.T) {
			project := server.NewProject(name)
			site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				fmt.Fprintf(w, `<!doctype html><script defer src="%s" data-key="%s" %s></script>
					<a href="http://partner.test/offer" onclick="return false">Offer</a>`, server.URL+tracker.Path, project.Keys.Capture, option)
			}))
			t.Cleanup(site.Close)

			tab := browser.NewTab(t)
			tab.Visit(site.URL + "/?utm_source=mail")
			tab.WaitFor(`performance.getEntriesByName("first-contentful-paint").length`)
			tab.Click("a")
			tab.Script(`history.pushState({}, "", "/pricing")`)
			tab.Visit("about:blank")

			var got []string
			stored := clickhouse.Statement{SQL: sql, Params: clickhouse.Params{"project": clickhouse.Uint(project.ID)}}
			for deadline := time.Now().Add(30 * time.Second); !cmp.Equal(want, got); time.Sleep(25 * time.Millisecond) {
				if _, err := server.DB.Query(t.Context(), stored, func(row clickhouse.Row) error { return row.Scan(&got) }); err != nil {
					t.Fatal(err)
				}
				if time.Now().After(deadline) {
					t.Fatalf("(-want +got):\n%s", cmp.Diff(want, got))
				}
			}
		})
	}
}
