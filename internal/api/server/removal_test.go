package server_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/schema/schematest"
	"github.com/griddlehq/griddle/internal/program/app"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

// halfway stops a deletion from a table once it has reached some of the parts, as a large one always is for a while.
type halfway struct {
	clickhouse.DB
	table, some string
	meanwhile   atomic.Pointer[func()]
}

func (db *halfway) Exec(ctx context.Context, s clickhouse.Statement) error {
	if strings.HasPrefix(s.SQL, "ALTER TABLE "+db.table+" DELETE") {
		if meanwhile := db.meanwhile.Swap(nil); meanwhile != nil {
			part := s
			part.SQL += " AND " + db.some
			if err := db.DB.Exec(ctx, part); err != nil {
				return err
			}
			(*meanwhile)()
		}
	}
	return db.DB.Exec(ctx, s)
}

func TestARemovalIsSeenWholeOrNotAtAll(t *testing.T) {
	const window = `"from":"2025-01-01","to":"2025-05-01"`
	ofUsage := func(steer string) string {
		return `{"route":"/usage/query","query":{"metric":"m",` + window + steer + `}}`
	}
	ofEvents := func(steer string) string { return `{"route":"/web/overview","query":{` + window + steer + `}}` }
	batches := map[string]string{
		"usage":  "[" + ofUsage("") + "," + ofUsage(`,"cache":false`) + "," + ofUsage(`,"tier":"raw"`) + "]",
		"events": "[" + ofEvents("") + "," + ofEvents(`,"cache":false,"warm":true`) + "," + ofEvents(`,"tier":"full_join"`) + "]",
	}
	expire := func(s *apptest.Server, p *apptest.Project) {
		p.Call(http.MethodPatch, "/settings", `{"event_retention_days":1,"usage_retention_days":1}`).Want(http.StatusOK)
		now := time.Date(2025, 4, 2, 0, 0, 0, 0, time.UTC)
		if err := s.ExpireEvents(t.Context(), now); err != nil {
			t.Error(err)
		}
		if err := s.Usage.Expire(t.Context(), now); err != nil {
			t.Error(err)
		}
	}
	for name, c := range map[string]struct {
		table  string
		remove func(*apptest.Server, *apptest.Project)
	}{
		"purge": {"usage", func(_ *apptest.Server, p *apptest.Project) {
			p.Call(http.MethodPost, "/usage/purge", `{"tenant":"gone"}`).Want(http.StatusOK, `"purged":3`)
		}},
		"erasure": {"events", func(_ *apptest.Server, p *apptest.Project) {
			p.Call(http.MethodDelete, "/profiles/gone", nil).Want(http.StatusNoContent)
		}},
		"usage retention": {"usage", expire},
		"event retention": {"events", expire},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := &halfway{DB: schematest.New(t), table: c.table, some: "toMonth(hour) = 2"}
			s := apptest.On(t, db, func(config *app.Config) { config.Manual = true })
			p := s.NewProject("shop")
			send := func(month int, who string) apptest.Reply {
				at := fmt.Sprintf("2025-%02d-10T10:00:00Z", month)
				if c.table == "usage" {
					return p.Call(http.MethodPost, "/usage", fmt.Sprintf(`{"id":"%d","tenant":%q,"metric":"m","value":1,"time":%q}`, month, who, at))
				}
				return p.Call(http.MethodPost, "/events", fmt.Sprintf(`{"id":"%d","distinct_id":%q,"event":"$pageview","timestamp":%q}`, month, who, at))
			}
			for month, who := range []string{"gone", "gone", "gone", "stays"} {
				send(month+1, who).Want(http.StatusOK, `"accepted":1`)
			}
			want := func(when string, count int) {
				var replies []struct {
					Total int
					Data  json.RawMessage
				}
				p.Call(http.MethodPost, "/batch", batches[c.table]).Decode(&replies)
				for i, reply := range replies {
					if reply.Total != count && !strings.Contains(string(reply.Data), fmt.Sprintf(`"views":%d,`, count)) {
						t.Errorf("%s, query %d gives %d and %s, want %d", when, i, reply.Total, reply.Data, count)
					}
				}
				if c.table == "usage" {
					p.Call(http.MethodGet, "/usage/metrics", nil).Want(http.StatusOK, fmt.Sprintf(`"records":%d`, count))
				} else if exported := len(p.Events()); exported != count {
					t.Errorf("%s, %d events are exported, want %d", when, exported, count)
				}
			}

			want("before", 4)
			db.meanwhile.Store(new(func() {
				want("halfway", 1)
				// It must not be taken for a duplicate of a row that is about to go.
				send(1, "gone").Want(http.StatusOK, `"accepted":1`)
			}))
			c.remove(s, p)
			want("afterwards", 2)
		})
	}
}
