package event

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/griddlehq/griddle/internal/store/ingest"
)

func TestBadLinesAreListedAndTheRestStored(t *testing.T) {
	t.Parallel()
	store := openStore(t, newSpy(t), Options{Now: func() time.Time { return noon }})
	with := func(more string) string { return `{"event":"e","distinct_id":"u",` + more + `}` }
	nested := func(depth int) string {
		return with(`"properties":{"a":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + `}`)
	}
	many := func(count int) string {
		return with(`"properties":{` + strings.Repeat(`"a":1,`, count-1) + `"z":1}`)
	}
	long := strings.Repeat("x", 1025)
	cases := []struct{ line, reason string }{
		{with(`"id":null,"timestamp":null,"session_id":null,"properties":null`), ""},
		{with(`"timestamp":"1990-01-01T00:00:00Z"`), ""},
		{with(`"timestamp":"2026-03-02T13:00:00+01:00"`), ""},
		{with(`"id":"` + long[1:] + `"`), ""},
		{nested(32), ""},
		{many(1000), ""},
		{`{"event":"e"`, "not valid JSON"},
		{`[1]`, "must be a JSON object"},
		{with("\"id\":\"\xff\""), "not valid UTF-8"},
		{`{"distinct_id":"u"}`, "event is required"},
		{`{"event":"e","distinct_id":""}`, "distinct_id is required"},
		{`{"event":"e","distinct_id":7}`, "distinct_id must be a string, not 7"},
		{with(`"time":1`), `unknown field "time"`},
		{with(`"properties":[]`), "properties must be an object"},
		{with(`"timestamp":1772366400`), "must be RFC 3339"},
		{with(`"timestamp":"2026-03-01 10:00:00"`), "must be RFC 3339"},
		{with(`"timestamp":"1989-12-31T23:59:59.999Z"`), "before 1990"},
		{with(`"timestamp":"0001-01-01T00:00:00Z"`), "before 1990"},
		{with(`"timestamp":"2026-03-02T12:00:00.001Z"`), "more than 24 hours ahead"},
		{with(`"id":"` + long + `"`), "id is longer than 1024"},
		{with(`"session_id":"` + long + `"`), "session_id is longer than 1024"},
		{with(`"properties":{"` + long + `":1}`), "the name of property"},
		{with(`"properties":{"a":"` + strings.Repeat("x", MaxBytes) + `"}`), "larger than 1048576"},
		{nested(33), "more than 32 levels"},
		{nested(500_000), "more than 32 levels"},
		{many(1001), "more than 1000 properties"},
	}
	var items []ingest.Item
	for i, c := range cases {
		items = append(items, ingest.Item{Line: 2 * i, JSON: c.line})
	}
	receipt, err := store.WriteItems(t.Context(), 1, items, false)
	if err != nil || receipt.Accepted != 6 {
		t.Fatalf("got %d accepted and %v, want 6", receipt.Accepted, err)
	}
	reasons := map[int]string{}
	for _, rejection := range receipt.Rejected {
		reasons[rejection.Line] = rejection.Reason
	}
	for i, c := range cases {
		if got := reasons[2*i]; !strings.Contains(got, c.reason) || c.reason == "" && got != "" {
			t.Errorf("%.80s: got %q, want %q", c.line, got, c.reason)
		}
	}
}

func TestTheSearchForDuplicatesReadsOnlyTheDaysAroundTheEvents(t *testing.T) {
	t.Parallel()
	const tag, perDay = "event.write/duplicates", 4000
	db := newSpy(t)
	history := spread("e", 28*perDay, noon, 24*time.Hour/perDay)
	mustWrite(t, openStore(t, db, Options{}), 1, history...)
	if reads := db.take(tag); len(reads) > 0 {
		t.Errorf("an empty project was searched: %v", reads)
	}

	store := openStore(t, db, Options{})
	if receipt := mustWrite(t, store, 1, history[0], history[len(history)-1]); receipt.Duplicates != 2 {
		t.Errorf("after a restart got %+v, want 2 duplicates", receipt)
	}
	if reads := db.take(tag); len(reads) != 1 || reads[0].RowsRead > uint64(len(history)/4) {
		t.Errorf("two ends of %d events cost %v", len(history), reads)
	}

	mustWrite(t, store, 1, view("", "u", noon))
	if reads := db.take(tag); len(reads) > 0 {
		t.Errorf("a generated id was searched for: %v", reads)
	}

	for i := range 3 * scansBeforeLoad {
		mustWrite(t, store, 1, view(fmt.Sprint("new", i), "u", noon))
	}
	if reads := db.take(tag); len(reads) > scansBeforeLoad {
		t.Errorf("a day that is being written to was scanned %d times", len(reads))
	}
	if receipt := mustWrite(t, store, 1, history[1], view("new0", "u", noon)); receipt.Duplicates != 2 {
		t.Errorf("with the day in memory got %+v, want 2 duplicates", receipt)
	}
}

func TestAGeneratedIDIsHeldLikeAnyOther(t *testing.T) {
	t.Parallel()
	store := openStore(t, newSpy(t), Options{})
	mustWrite(t, store, 1, view("sent", "u", noon))
	mustWrite(t, store, 1, view("", "u", noon), view("", "u", noon))
	if receipt := mustWrite(t, store, 1, exported(t, store, 1, time.Time{}, time.Time{})...); receipt.Duplicates != 3 {
		t.Errorf("writing an export back got %+v, want 3 duplicates", receipt)
	}
}

func TestAnchors(t *testing.T) {
	born := noon.Add(20 * time.Minute)
	v7 := newUUIDv7(born.UnixMilli())
	keys := map[uint64]bool{}
	f := func(id string, after time.Duration, want string) {
		t.Helper()
		r := row{millis: born.Add(after).UnixMilli()}
		r.joinSession(id)
		keys[r.sessionKey] = true
		if got := time.Unix(r.anchorHour, 0).UTC().Format("Jan 2 15h"); got != want {
			t.Errorf("%s after %v: got %s, want %s", id, after, got, want)
		}
	}
	f(v7, -time.Hour-time.Millisecond, "Mar 1 00h")
	f(v7, -time.Hour, "Mar 1 12h")
	f(v7, 25*time.Hour-time.Millisecond, "Mar 1 12h")
	f(v7, 25*time.Hour, "Mar 2 00h")
	f(v7[:14]+"4"+v7[15:], 0, "Mar 1 00h")
	f("plain", 0, "Mar 1 00h")
	f("plain", 11*time.Hour, "Mar 1 00h")
	f("plain", 12*time.Hour, "Mar 2 00h")
	if len(keys) != 6 {
		t.Errorf("got %d sessions, want 6", len(keys))
	}
}

func TestALongServerMadeSessionKeepsItsIDAndFollowsTheAnchorRule(t *testing.T) {
	t.Parallel()
	db := newSpy(t)
	store := openStore(t, db, Options{})
	var events []Input
	for i := range 80 {
		events = append(events, view("", "u", noon.Add(time.Duration(i)*30*time.Minute)))
	}
	for batch := range slices.Chunk(events, 40) {
		mustWrite(t, store, 1, batch...)
	}
	if reads := db.take("event.write/sessions"); len(reads) != 2 {
		t.Errorf("two commits made %d look-ups", len(reads))
	}
	got := lines(t, db, `
		SELECT concat(toString(any(anchor_hour)), ' ', count(), ' ', (SELECT uniqExact(session_id) FROM events))
		FROM events GROUP BY session_key ORDER BY 1`)
	want := []string{"2026-03-01 12:00:00 50 1", "2026-03-02 00:00:00 22 1", "2026-03-03 00:00:00 8 1"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestEraseProjectLeavesTheOthers(t *testing.T) {
	t.Parallel()
	db := newSpy(t)
	store := openStore(t, db, Options{})
	events := spread("e", 5, noon, time.Hour)
	mustWrite(t, store, 1, events...)
	if receipt := mustWrite(t, store, 2, events...); receipt.Accepted != 5 {
		t.Fatalf("another project's ids count as duplicates: %+v", receipt)
	}
	if err := store.Changes.EraseProject(t.Context(), 1); err != nil {
		t.Fatal(err)
	}
	onDisk := lines(t, db, "SELECT DISTINCT toString(project_id) FROM events SETTINGS apply_deleted_mask = 0")
	if !slices.Equal(onDisk, []string{"2"}) || total(checkCells(t, store, db, 1)) != 0 || total(checkCells(t, store, db, 2)) != 5 {
		t.Errorf("after the erasure, projects %v have rows", onDisk)
	}
	if receipt := mustWrite(t, store, 1, events...); receipt.Accepted != 5 {
		t.Errorf("erased ids count as duplicates: %+v", receipt)
	}
}
