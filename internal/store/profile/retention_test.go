package profile_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/store/profile"
)

func (r *rig) expire(now time.Time) {
	r.t.Helper()
	if err := r.ExpireEvents(r.t.Context(), now); err != nil {
		r.t.Fatal(err)
	}
}

// wantStored checks the ids that any row names, in any project.
func (r *rig) wantStored(table, ids string) {
	r.t.Helper()
	r.same("the ids in "+table, strings.Fields(ids), r.column("SELECT DISTINCT id FROM "+table+" ORDER BY id", nil))
}

func TestRetentionRemovesThePeopleOfExpiredEvents(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	now := time.Now()
	old := now.AddDate(0, 0, -60)
	signIn := func(id, device string) sent {
		return sent{Event: "$identify", DistinctID: id, Timestamp: old, Properties: object{"$anon_distinct_id": device, "$set": object{"email": id + "@example.com"}}}
	}
	click := func(id string, at time.Time) sent { return sent{Event: "click", DistinctID: id, Timestamp: at} }
	r.post("/profiles", `[{"id":"customer","set":{"plan":"pro"}}]`)
	r.post("/events", []sent{click("gone-laptop", old), signIn("gone", "gone-laptop"), signIn("active", "active-phone"), signIn("synced", "")})
	r.post("/events", []sent{signIn("gone", "gone-phone"), click("active-phone", now), click("customer", old), click("stranger", old), click("passer", now)})
	r.post("/profiles", `[{"id":"synced","set":{"email":"synced@example.com"}}]`)
	r.post("/events", []sent{click("earlier-gone", old), click("earlier-updated", old)})
	r.storedWithoutSetters("earlier-gone", `{"email":"x@example.com"}`, old)
	r.storedWithoutSetters("earlier-updated", `{}`, now)
	r.storedWithoutSetters("earlier-unseen", `{}`, old)
	r.call(http.MethodPatch, "/settings", `{"event_retention_days":30}`).Want(http.StatusOK)

	r.failOnce("profile.rewrite/profiles")
	if r.ExpireEvents(t.Context(), now) == nil {
		t.Fatal("the fault was not reached")
	}
	r.same("those listed before their rows are deleted", strings.Fields("active customer earlier-unseen earlier-updated synced"),
		each(r.listed(url.Values{}, nothing), func(p profile.Profile) string { return p.ID }))
	r.post("/events", []sent{{Event: "click", DistinctID: "gone-phone", Timestamp: now, Properties: object{"$set": object{"new": true}}}})

	r.restart()
	r.expire(now)
	for _, id := range []string{"gone", "gone-laptop", "stranger", "earlier-gone"} {
		r.call(http.MethodGet, pathOf(id), nil).Want(http.StatusNotFound)
	}
	r.get(pathOf("gone-phone"), `{"id":"gone-phone","properties":{"new":true}`)
	r.get(pathOf("active-phone"), `"email":"active@example.com"`)
	r.wantStored("profiles", "active active-phone customer earlier-unseen earlier-updated gone-phone synced")
	r.wantStored("sightings", "active active-phone customer earlier-updated gone-phone passer synced")

	r.post("/events", []sent{signIn("imported", "")})
	r.expire(now)
	r.call(http.MethodGet, pathOf("imported"), nil).Want(http.StatusNotFound)
	scans := r.spy.Ran("profile.expire/lapsed")
	r.expire(now)
	r.same("scans after a round with nothing new", scans, r.spy.Ran("profile.expire/lapsed"))

	r.expire(now.AddDate(0, 0, 32))
	r.wantStored("profiles", "customer earlier-unseen")
	r.wantStored("sightings", "customer")
}
