package event

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestOldEventsTakeAWriteKey(t *testing.T) {
	t.Parallel()
	store := openStore(t, newSpy(t), Options{Now: func() time.Time { return noon }})
	limit := noon.AddDate(0, 0, -90)
	events := []Input{view("a", "u", limit), view("b", "u", limit.Add(-time.Millisecond)), view("c", "u", time.Time{}), view("d", "u", noon.AddDate(-30, 0, 0))}
	for i := range 3 {
		events[i].Public = true
	}
	receipt, err := store.Write(t.Context(), 1, events)
	if err != nil || receipt.Accepted != 3 || len(receipt.Rejected) != 1 || receipt.Rejected[0].Line != 2 || !strings.Contains(receipt.Rejected[0].Reason, "write key") {
		t.Errorf("got %+v and %v, want the second event alone rejected", receipt, err)
	}
}

func TestOnlyAWriteKeyDecidesWhereOtherEventsGo(t *testing.T) {
	t.Parallel()
	db := newSpy(t)
	store, projectID := openStore(t, db, Options{Now: func() time.Time { return midnight }}), uint64(0)
	f := func(sessionID string, public bool, marks, laterID, want string) {
		t.Helper()
		projectID++
		marked := aroundMidnight(sessionID, 100)
		marked[0].Public, marked[0].Properties = public, mustProperties(t, marks)
		mustWrite(t, store, projectID, marked...)
		mustWrite(t, store, projectID, aroundMidnight(laterID, 110, 600)...)
		if got := sessionMinutes(t, db, projectID); got != want {
			t.Errorf("%s with %s, public %t: got %q, want %q", sessionID, marks, public, got, want)
		}
	}
	const madeByServer, anchor = `{"$session_made_by_server":true}`, `{"$session_anchor":"2020-01-01"}`
	id := newUUIDv7(midnight.UnixMilli())
	f(id, false, madeByServer, "", "100 110|600")
	f(id, true, madeByServer, "", "100|110|600")
	f("plain", false, madeByServer, "", "100|110|600")
	f("plain", false, anchor, "plain", "100 110|600")
	f("plain", true, anchor, "plain", "100 110 600")
}

func TestASessionIDAmongThePropertiesHasTheSameLimit(t *testing.T) {
	for length, isValid := range map[int]bool{MaxIDBytes: true, MaxIDBytes + 1: false} {
		in := view("", "u", noon)
		in.Properties.SetText("$session_id", strings.Repeat("s", length))
		if err := in.validate(noon); (err == nil) != isValid {
			t.Errorf("%d bytes: got %v", length, err)
		}
	}
}

// Held each against each, these rows take 10^10 comparisons.
func TestOneVisitorsSessionsAreAssignedInOneSweep(t *testing.T) {
	const half = 100_000
	sessions, batch := madeSessions{0: nil}, make([]*row, 2*half)
	for i := range half {
		// The lower ids come later, so each row joins the furthest session within the gap.
		at := noon.UnixMilli() + int64(i)*100
		batch[2*i] = &row{millis: at, sessionID: fmt.Sprintf("%06d", half-i), sessionMadeByServer: true}
		batch[2*i+1] = &row{millis: at}
	}
	sessions.assign(batch)
	for i := range half {
		furthest := min(i+int(sessionGap/100), half-1)
		if got, want := batch[2*i+1].sessionID, batch[2*furthest].sessionID; got != want {
			t.Fatalf("row %d joined %s, want %s", i, got, want)
		}
	}
}
