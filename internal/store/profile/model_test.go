package profile_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/store/profile"
	"github.com/griddlehq/griddle/internal/testenv"
)

var steps = flag.Int("steps", testenv.Size(10, 20), "how long each history is")

// model is what the documentation says of profiles, with no regard for cost.
type model struct {
	persons []*person
	// events are in the order in which they were stored.
	events []sent
}

type person struct {
	// ids has their own first.
	ids        []string
	properties object
	identified bool
}

func (m *model) find(id string) *person {
	if at := slices.IndexFunc(m.persons, func(p *person) bool { return slices.Contains(p.ids, id) }); at >= 0 {
		return m.persons[at]
	}
	return &person{ids: []string{id}, properties: object{}}
}

func (m *model) drop(gone *person) {
	m.persons = slices.DeleteFunc(m.persons, func(p *person) bool { return p == gone })
}

func (m *model) findOrMake(id string) *person {
	p := m.find(id)
	m.drop(p)
	m.persons = append(m.persons, p)
	return p
}

func (p *person) fill(gaps object) {
	for name, value := range gaps {
		if _, has := p.properties[name]; !has {
			p.properties[name] = value
		}
	}
}

func (m *model) update(id string, changes object, prefix string) {
	p := m.findOrMake(id)
	set, _ := changes[prefix+"set"].(object)
	once, _ := changes[prefix+"set_once"].(object)
	unset, _ := changes[prefix+"unset"].([]string)
	p.fill(once)
	maps.Copy(p.properties, set)
	for _, name := range unset {
		delete(p.properties, name)
	}
}

func (m *model) hear(e sent) {
	if e.Event != "click" {
		p := m.findOrMake(e.DistinctID)
		alias, _ := e.Properties[aliasProperty(e.Event)].(string)
		if other := m.find(alias); other != p && alias != "guest" && e.DistinctID != "guest" && (!other.identified || e.Event == "$merge_dangerously") {
			m.drop(other)
			p.ids = append(p.ids, other.ids...)
			p.fill(other.properties)
		}
		p.identified = true
	}
	if e.Properties["$set"] != nil || e.Properties["$set_once"] != nil || e.Properties["$unset"] != nil {
		m.update(e.DistinctID, e.Properties, "$")
	}
}

func aliasProperty(event string) string {
	if event == "$identify" {
		return "$anon_distinct_id"
	}
	return "alias"
}

func (m *model) fresh(batch []sent) (fresh []sent) {
	for _, e := range batch {
		if !slices.Contains(idsOf(slices.Concat(m.events, fresh)), e.ID) {
			fresh = append(fresh, e)
		}
	}
	return fresh
}

// eventsOf gives the latest first.
func (m *model) eventsOf(p *person) []sent {
	own := slices.DeleteFunc(slices.Clone(m.events), func(e sent) bool { return !slices.Contains(p.ids, e.DistinctID) })
	slices.SortStableFunc(own, func(a, b sent) int { return a.Timestamp.Compare(b.Timestamp) })
	slices.Reverse(own)
	return own
}

func (m *model) knows(id string) bool {
	return slices.Contains(m.persons, m.find(id)) || len(m.eventsOf(m.find(id))) > 0
}

func (m *model) profileOf(p *person) profile.Profile {
	properties, _ := json.Marshal(p.properties)
	described := profile.Profile{ID: p.ids[0], Properties: properties, Aliases: slices.Sorted(slices.Values(p.ids[1:]))}
	if own := m.eventsOf(p); len(own) > 0 {
		described.FirstSeen, described.LastSeen = &own[len(own)-1].Timestamp, &own[0].Timestamp
	}
	return described
}

func (m *model) erase(id string) {
	p := m.find(id)
	m.drop(p)
	m.events = slices.DeleteFunc(m.events, func(e sent) bool { return slices.Contains(p.ids, e.DistinctID) })
}

// history plays random steps on a server and on the model.
type history struct {
	*rig
	model
	random *rand.Rand
	// sentBefore has every event so far, for retries to draw from.
	sentBefore []sent
}

var (
	someIDs    = []string{"ada", "Ada/2", "bo b", "cy'\\", "dé\tè", "e?#%", "fay", "gil", "guest", "hal", "ida", "jo"}
	someNames  = []string{"plan", "name", "email", "seats"}
	someValues = []any{"pro", "free", "ÅSA Lind", "a:b", "", 7, "7", true, nil, object{"k": []any{1}}}
)

func (h *history) changes(prefix string) object {
	changes := object{}
	for _, part := range []string{"set", "set_once"} {
		if h.random.IntN(2) == 0 {
			changes[prefix+part] = object{pick(h.random, someNames...): pick(h.random, someValues...), "plan": pick(h.random, "pro", "free")}
		}
	}
	if h.random.IntN(4) == 0 {
		changes[prefix+"unset"] = []string{pick(h.random, someNames...)}
	}
	return changes
}

func (h *history) event() sent {
	if len(h.sentBefore) > 0 && h.random.IntN(4) == 0 {
		return pick(h.random, h.sentBefore...)
	}
	e := sent{
		ID: fmt.Sprint("e", len(h.sentBefore)), Event: "click", DistinctID: pick(h.random, someIDs...), Properties: object{},
		Timestamp: noon.Add(time.Duration(h.random.IntN(40)-20) * (3*time.Hour + time.Millisecond)),
	}
	if h.random.IntN(3) == 0 {
		e.Properties = h.changes("$")
	}
	if h.random.IntN(6) == 0 {
		e.Event = pick(h.random, "$identify", "$identify", "$create_alias", "$merge_dangerously")
		e.Properties[aliasProperty(e.Event)] = pick(h.random, someIDs...)
	}
	h.sentBefore = append(h.sentBefore, e)
	return e
}

func (h *history) sendEvents() {
	batch := make([]sent, 1+h.random.IntN(6))
	for i := range batch {
		batch[i] = h.event()
	}
	fresh, fault := h.fresh(batch), pick(h.random, "", "", "", "profile.write/insert", "event.write/insert")
	if fault != "" {
		h.failOnce(fault)
		defer h.spy.Before(fault, nil)
	}
	reply := h.call(http.MethodPost, pick(h.random, "/events", "/import"), batch)
	if reply.Status == http.StatusOK || fault == "" {
		reply.Want(http.StatusOK, fmt.Sprintf(`"accepted":%d,`, len(fresh)))
		h.events = append(h.events, fresh...)
	}
	if reply.Status == http.StatusOK || fault == "event.write/insert" {
		for _, e := range fresh {
			h.hear(e)
		}
	}
}

func (h *history) sendUpdates() {
	batch := make([]object, 1+h.random.IntN(4))
	for i := range batch {
		batch[i] = h.changes("")
		batch[i]["id"] = pick(h.random, someIDs...)
		h.update(batch[i]["id"].(string), batch[i], "")
	}
	h.post("/profiles", batch, `"rejected":[]`)
}

// eraseSomeone may be cut short at any step. More is then written before the erasure is finished.
func (h *history) eraseSomeone() {
	id := pick(h.random, someIDs...)
	if !h.knows(id) {
		h.call(http.MethodDelete, pathOf(id), nil).Want(http.StatusNotFound)
		return
	}
	h.erase(id)
	fault := pick(h.random, "", "mvcc.events/delete/events", "requestlog/redact", "profile.rewrite/profiles", "profile.rewrite/sightings", "profile.rewrite/erasures")
	if fault == "" {
		h.call(http.MethodDelete, pathOf(id), nil).Want(http.StatusNoContent)
		return
	}
	h.failOnce(fault)
	h.call(http.MethodDelete, pathOf(id), nil).Want(http.StatusInternalServerError)
	h.call(http.MethodGet, pathOf(id), nil).Want(http.StatusNotFound)
	again := sent{ID: fmt.Sprint("again", h.random.Int()), Event: "click", DistinctID: id, Timestamp: noon, Properties: object{"$set_once": object{"plan": "new"}}}
	h.post("/events", []sent{again})
	h.events = append(h.events, again)
	h.hear(again)
	h.sendUpdates()
	pick(h.random, h.tend, h.restart)()
}

var sameProfiles = cmp.Options{
	cmpopts.IgnoreFields(profile.Profile{}, "Version"), cmpopts.EquateEmpty(),
	cmp.Transformer("text", func(raw json.RawMessage) string { return string(raw) }),
}

func (h *history) checkPerson(id string) {
	if !h.knows(id) {
		h.call(http.MethodGet, pathOf(id), nil).Want(http.StatusNotFound)
		return
	}
	var got profile.Profile
	h.get(pathOf(id)).Decode(&got)
	if diff := cmp.Diff(h.profileOf(h.find(id)), got, sameProfiles); diff != "" {
		h.t.Fatalf("%q (-want +got):\n%s", id, diff)
	}
}

func (h *history) checkEvents(id string) {
	if h.knows(id) {
		got := paged[sent](h.rig, "/events/query", object{"person": id, "limit": 9}, nothing)
		if diff := cmp.Diff(idsOf(h.eventsOf(h.find(id))), idsOf(got)); diff != "" {
			h.t.Fatalf("the events of %q (-want +got):\n%s", id, diff)
		}
	}
}

func textOf(value any) string {
	if text, is := value.(string); is || value == nil {
		return text
	}
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func (h *history) checkList() {
	search := pick(h.random, "", "", "A", "åsa", "pro", pick(h.random, someIDs...))
	name, value := pick(h.random, "", "plan", "seats"), pick(h.random, "pro", "free", "7", "a:b")
	criteria := url.Values{"limit": {pick(h.random, "2", "50")}, "search": {search}}
	if name != "" {
		criteria.Set("property", name+":"+value)
	}
	var want []profile.Profile
	for _, p := range h.persons {
		found := slices.Contains(p.ids, search) || slices.ContainsFunc([]any{p.ids[0], p.properties["name"], p.properties["email"]}, func(value any) bool {
			return strings.Contains(strings.ToLower(textOf(value)), strings.ToLower(search))
		})
		if found && (name == "" || textOf(p.properties[name]) == value) {
			want = append(want, h.profileOf(p))
		}
	}
	slices.SortFunc(want, func(a, b profile.Profile) int { return strings.Compare(a.ID, b.ID) })
	if diff := cmp.Diff(want, h.listed(criteria, nothing), sameProfiles); diff != "" {
		h.t.Fatalf("%v (-want +got):\n%s", criteria, diff)
	}
}

func TestRandomHistoriesAgreeWithAModel(t *testing.T) {
	t.Parallel()
	play := func(t *testing.T, db clickhouse.DB, stream uint64, steps int) {
		h := &history{rig: newRigOn(t, db), random: testenv.Random(t, stream)}
		for step := range steps {
			pick(h.random, h.sendEvents, h.sendEvents, h.sendEvents, h.sendUpdates, h.tend)()
			if step%10 == 9 {
				h.eraseSomeone()
			}
			h.checkPerson(pick(h.random, someIDs...))
			pick(h.random, h.checkList, func() { h.checkEvents(pick(h.random, someIDs...)) })()
		}
		h.restart()
		for _, id := range someIDs {
			h.checkPerson(id)
		}
		if got := len(paged[sent](h.rig, "/events/query", object{"range": "all"}, nothing)); got != len(h.events) {
			t.Errorf("%d events are stored, want %d", got, len(h.events))
		}
	}
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		play(t, chtest.NewEmbedded(t), 0, *steps)
	})
	t.Run("server", func(t *testing.T) {
		t.Parallel()
		db, _ := chtest.NewServer(t).NewDatabase(t)
		play(t, db, 1, *steps/2)
	})
}
