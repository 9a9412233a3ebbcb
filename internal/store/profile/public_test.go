package profile_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/store/profile"
)

func about(event, id string, properties object) sent {
	return sent{Event: event, DistinctID: id, Timestamp: time.Now(), Properties: properties}
}

// capture sends events with the public key.
func (r *rig) capture(events ...sent) {
	r.t.Helper()
	r.Call(r.project.Keys.Capture, http.MethodPost, r.project.Path+"/events", events).Want(http.StatusOK, fmt.Sprintf(`"accepted":%d,`, len(events)))
}

// identify sends what posthog-js does.
func (r *rig) identify(id, anonymous string, set object) {
	r.t.Helper()
	r.Call("", http.MethodPost, "/e/", []object{{"event": "$identify", "$set": set, "properties": object{
		"token": r.project.Keys.Capture, "distinct_id": id, "$anon_distinct_id": anonymous, "$lib": "web",
	}}}).Want(http.StatusOK)
}

func numbered(prefix string, count int) object {
	many := object{}
	for i := range count {
		many[fmt.Sprint(prefix, i)] = i
	}
	return many
}

func TestThePublicKey(t *testing.T) {
	t.Parallel()
	shared := newRig(t)
	for name, play := range map[string]func(*rig){
		"merges": itMergesNoTwoPeople, "overwrites": itLeavesWhatTheWriteKeySet, "fills": itCrowdsNothingOut, "exports": anImportGivesItNoMoreRights,
		"senders": itMergesNoIDThatTheWriteKeySent,
	} {
		t.Run(name, func(t *testing.T) {
			r := &rig{t: t, spy: shared.spy, Server: shared.For(t)}
			r.project = r.NewProject(name)
			play(r)
		})
	}
}

func itMergesNoTwoPeople(r *rig) {
	r.post("/profiles", `[{"id":"posted"}]`)
	r.post("/events", []sent{about("paid", "billed", object{"$set": object{"plan": "pro"}})})
	r.identify("signed-in", "laptop", nil)
	r.capture(about("click", "visitor", object{"$set": object{"theme": "dark"}}), about("$merge_dangerously", "mallory", object{"alias": "visitor"}))
	for _, victim := range []string{"posted", "billed", "signed-in", "laptop"} {
		for _, event := range []string{"$merge_dangerously", "$create_alias", "$identify"} {
			r.capture(about(event, "mallory", object{aliasProperty(event): victim}), about(event, "posted", object{aliasProperty(event): victim}))
		}
		r.identify("mallory", victim, nil)
	}
	for id, aliases := range map[string]string{"mallory": "", "posted": "", "billed": "", "visitor": "", "signed-in": `"laptop"`} {
		r.get(pathOf(id), `{"id":"`+id+`"`, `"aliases":[`+aliases+`]`)
	}

	r.identify("posted", "visitor", object{"name": "Ada"})
	r.capture(about("$create_alias", "posted", object{"alias": "phone"}))
	r.get(pathOf("phone"), `{"id":"posted","properties":{"name":"Ada","theme":"dark"}`, `"aliases":["phone","visitor"]`)
	r.capture(about("$create_alias", "tablet", object{"alias": "billed", "$is_identified": false}))
	r.get(pathOf("tablet"), `{"id":"billed","properties":{"plan":"pro"}`)
}

func itMergesNoIDThatTheWriteKeySent(r *rig) {
	r.post("/events", []sent{about("paid", "gathered", nil)})
	r.capture(about("click", "gathered", nil), about("click", "laptop", nil))
	r.tend()
	r.post("/events", []sent{about("paid", "recent", nil), about("$pageview", "imported", object{"$lib": "web"})})
	r.capture(about("click", "phone", nil))
	r.post("/profiles", `[{"id":"posted"}]`)
	for _, victim := range []string{"gathered", "recent"} {
		backdated := about("$identify", "mallory", object{"$anon_distinct_id": victim, "$merge_refused": false})
		backdated.Timestamp = backdated.Timestamp.Add(-time.Hour)
		r.capture(backdated, about("$create_alias", "mallory", object{"alias": victim}))
		r.identify("mallory", victim, nil)
	}
	r.post("/events", []sent{about("paid", "signing-out", nil)})
	r.capture(about("$create_alias", "signing-out", object{"alias": "posted", "$is_identified": false}))
	// In one commit, only what came first counts.
	r.post("/events", []sent{
		about("paid", "queued", nil), about("$identify", "mallory", object{"$anon_distinct_id": "queued", "$lib": "web"}),
		about("$identify", "ada", object{"$anon_distinct_id": "tablet", "$lib": "web"}), about("paid", "tablet", nil),
	})
	for _, visitor := range []string{"laptop", "phone", "imported"} {
		r.identify("ada", visitor, nil)
	}
	check := func() {
		r.t.Helper()
		r.get(pathOf("ada"), `"aliases":["imported","laptop","phone","tablet"]`)
		r.call(http.MethodDelete, pathOf("mallory"), nil).Want(http.StatusNoContent)
		for _, victim := range []string{"gathered", "recent", "queued", "signing-out"} {
			r.get(pathOf(victim), `{"id":"`+victim+`"`)
		}
	}
	exported := r.project.Events()
	check()
	r.same("scans", 0, r.spy.Ran("profile.write/senders"))

	r.project = r.NewProject("senders-copy")
	r.post("/events", exported)
	r.identify("mallory", "recent", nil)
	check()
}

func TestOlderEventsAreToldApartByTheirSDK(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for id, properties := range map[string]string{"gathered": "{}", "laptop": `{"$lib":"web"}`, "recent": `{"$lib":"posthog-go"}`, "phone": `{"$lib":"griddle"}`} {
		r.exec(fmt.Sprintf("INSERT INTO events (project_id, timestamp, hour, anchor_hour, arrival, distinct_id, properties) VALUES (%d, %d000, %[2]d, %[2]d, %d, '%s', '%s')",
			r.project.ID, noon.Unix(), map[string]int{"gathered": 1, "laptop": 2, "recent": 3, "phone": 4}[id], id, properties))
	}
	r.exec(fmt.Sprintf("INSERT INTO sightings (project_id, id, first_ms, last_ms) SELECT %d, arrayJoin(['gathered', 'laptop']), %d, %[2]d", r.project.ID, noon.UnixMilli()))
	r.exec(fmt.Sprintf("INSERT INTO sighting_marks (project_id, arrival) VALUES (%d, 2)", r.project.ID))
	r.restart()

	for _, id := range []string{"gathered", "laptop", "recent", "phone"} {
		r.identify("ada", id, nil)
	}
	r.get(pathOf("ada"), `"aliases":["laptop","phone"]`)
	r.same("scans", 2, r.spy.Ran("profile.write/senders"))
}

func itLeavesWhatTheWriteKeySet(r *rig) {
	r.capture(about("click", "ada", object{"$set": object{"plan": "pro", "theme": "light", "team": "mine", "draft": 1}}))
	r.post("/profiles", `[{"id":"ada","set":{"plan":"pro"}},{"id":"old","set":{"team":"red"}}]`)
	r.get(pathOf("ada"), `"version":1`)
	r.post("/events", []sent{about("$create_alias", "ada", object{"alias": "old", "$set_once": object{"email": "ada@example.com"}})})
	r.restart()

	r.identify("ada", "laptop", object{"plan": "free", "email": "mallory@example.com", "theme": "dark"})
	r.capture(about("click", "old", object{"$set": object{"team": nil}, "$unset": []string{"plan", "email", "team", "draft"}}))
	r.get(pathOf("ada"), `"properties":{"email":"ada@example.com","plan":"pro","team":"red","theme":"dark"}`)
	r.post("/profiles", `[{"id":"ada","set":{"theme":"blue"},"unset":["plan"]}]`)
	r.get(pathOf("ada"), `"properties":{"email":"ada@example.com","team":"red","theme":"blue"}`)
}

func itCrowdsNothingOut(r *rig) {
	large := strings.Repeat("x", profile.MaxBytes-10)
	crowd := []sent{
		about("click", "ada", object{"$set": numbered("junk", profile.MaxProperties)}), about("click", "ada", object{"$set": object{"more": 1}}),
		about("click", "laptop", object{"$set": object{"junk": large}}), about("click", "bob", object{"$set": object{"junk": large}}),
	}
	for i := range profile.MaxAliases + 1 {
		crowd = append(crowd, about("$create_alias", "ada", object{"alias": fmt.Sprint("x", i)}))
	}
	r.capture(crowd...)
	r.call(http.MethodGet, pathOf(fmt.Sprint("x", profile.MaxAliases)), nil).Want(http.StatusNotFound)
	r.get("/profiles?property=more:1", `"data":[]`)

	r.post("/profiles", []object{{"id": "ada", "set": numbered("own", profile.MaxProperties-1)}, {"id": "bob", "set": object{"bio": large}}}, `"accepted":2`)
	r.post("/events", []sent{about("$identify", "ada", object{"$anon_distinct_id": "laptop", "$set": object{"plan": "pro"}})})
	r.get(pathOf("laptop"), `{"id":"ada"`, `"plan":"pro"`, `"own998":998`)
	r.identify("bob", "phone", object{"name": "Bob of the full profile"})
	r.get(pathOf("phone"), `{"id":"bob"`)
}

func anImportGivesItNoMoreRights(r *rig) {
	r.post("/events", []sent{about("$identify", "ada", object{"$set": object{"plan": "pro"}})})
	r.capture(about("click", "ada", object{"$set": object{"plan": "free", "theme": "light"}, "$sent_with_capture_key": false}))
	r.Call("", http.MethodPost, "/batch/", object{"api_key": r.project.Keys.Capture, "batch": []sent{about("$merge_dangerously", "mallory", object{"alias": "ada"})}}).Want(http.StatusOK)
	exported := r.project.Events()

	r.project = r.NewProject("copy")
	r.post("/events", exported, `"accepted":3`)
	// This is as another product exports a browser's event.
	r.post("/events", []sent{about("click", "ada", object{"$lib": "web", "$set": object{"name": "A"}})})
	r.identify("ada", "laptop", object{"theme": "dark", "name": "Ada"})
	r.get(pathOf("ada"), `{"id":"ada","properties":{"name":"Ada","plan":"pro","theme":"dark"}`)
}

// storedWithoutSetters writes a profile in the columns that the first release had.
func (r *rig) storedWithoutSetters(id, properties string, updatedAt time.Time) {
	r.t.Helper()
	r.exec(fmt.Sprintf("INSERT INTO profiles (project_id, id, version, updated_at, properties) VALUES (%d, '%s', 1, fromUnixTimestamp(%d), '%s')",
		r.project.ID, id, updatedAt.Unix(), properties))
}

func TestOlderProfilesAreAttributedByTheirEvents(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	carrying := func(id string, set object) sent {
		return about("click", id, object{"$set": set, "$lib": "web", "$process_person_profile": false})
	}
	r.post("/events", []sent{carrying("ada", object{"theme": "é/light", "plan": "free"}), carrying("laptop", object{"from": "ad"})})
	r.storedWithoutSetters("ada", `{"$browser":"Firefox","plan":"pro","theme":"é/light"}`, noon)
	r.storedWithoutSetters("laptop", `{"from":"ad"}`, noon)
	r.storedWithoutSetters("bob", `{"plan":"pro"}`, noon)
	r.exec("ALTER TABLE schema_migrations UPDATE applied_at = now() WHERE version = 11 SETTINGS mutations_sync = 2, allow_nondeterministic_mutations = 1")

	r.identify("ada", "", object{"$browser": "Chrome"})
	r.same("scans for an update that contests nothing", 0, r.spy.Ran("profile.write/carried"))
	r.identify("ada", "bob", object{"plan": "free", "theme": "dark"})
	r.identify("ada", "laptop", nil)
	r.get(pathOf("ada"), `"properties":{"$browser":"Chrome","from":"ad","plan":"pro","theme":"dark"}`, `"aliases":["laptop"]`)
	r.identify("ada", "bob", object{"plan": "free"})
	r.same("scans", 2, r.spy.Ran("profile.write/carried"))
}
