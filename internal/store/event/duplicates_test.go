package event

import (
	"fmt"
	"testing"
	"time"
)

func TestWhatMakesADuplicate(t *testing.T) {
	t.Parallel()
	db := newSpy(t)
	store, projectID := openStore(t, db, Options{}), uint64(0)
	named := func(name, distinctID string, after time.Duration) Input {
		return Input{ID: "order-1042", Event: name, DistinctID: distinctID, Timestamp: noon.AddDate(0, 2, 0).Add(after)}
	}
	cookieless := func(name, distinctID string, after time.Duration) Input {
		in := named(name, distinctID, after)
		in.VisitorMadeByServer, in.Public = true, true
		return in
	}
	// The last event is judged in the batch of the others, after them, and after a restart.
	f := func(duplicates int, events ...Input) {
		t.Helper()
		held, last := events[:len(events)-1], events[len(events)-1]
		projectID += 3
		mustWrite(t, store, projectID+1, held...)
		mustWrite(t, store, projectID+2, held...)
		holds, err := store.Holds(t.Context(), projectID+1, []Input{last})
		if err != nil || holds[0] != (duplicates == 1) {
			t.Errorf("Holds gives %v, %v", holds, err)
		}
		got := [...]int{
			mustWrite(t, store, projectID, events...).Duplicates,
			mustWrite(t, store, projectID+1, last).Duplicates,
			mustWrite(t, openStore(t, db, Options{}), projectID+2, last).Duplicates,
		}
		if got != [...]int{duplicates, duplicates, duplicates} {
			t.Errorf("got %v duplicates, want %d", got, duplicates)
		}
	}
	const day = 24 * time.Hour
	purchase := named("purchase", "ann", 0)
	f(1, purchase, named("purchase", "ann", day))
	f(0, purchase, named("purchase", "ann", day+time.Millisecond))
	f(0, named("junk", "ann", 0), named("purchase", "eve", 0), cookieless("purchase", "hash", 2*day), purchase)
	f(0, cookieless("purchase", "hash", 0), purchase)
	f(1, named("junk", "eve", 0), named("purchase", "eve", 0), named("purchase", "ann", -day), purchase)
	f(1, cookieless("e", "hash", 0), cookieless("e", "another hash", time.Hour))
	f(0, cookieless("e", "hash", 0), cookieless("other", "hash", 0))
	f(1, named("junk", "a", 0), named("e", "a", -time.Hour), named("e", "b", time.Hour), cookieless("e", "hash", day+time.Hour))
	f(0, named("junk", "a", 0), named("e", "a", -time.Hour), named("e", "b", time.Hour), cookieless("e", "hash", day+2*time.Hour))
}

func TestANewEventUnderASharedIDNeedsNoScan(t *testing.T) {
	t.Parallel()
	db := newSpy(t)
	mustWrite(t, openStore(t, db, Options{}), 1, view("shared", "first", noon))
	store := openStore(t, db, Options{})
	cookieless := func(name string) Input {
		return Input{ID: "shared", Event: name, DistinctID: "hash", Timestamp: noon, VisitorMadeByServer: true}
	}
	for i := range 4 * scansBeforeLoad {
		if receipt := mustWrite(t, store, 1, view("shared", fmt.Sprint("u", i), noon), cookieless(fmt.Sprint("e", i))); receipt.Accepted != 2 {
			t.Fatalf("got %+v", receipt)
		}
	}
	if reads := db.take("event.write/duplicates"); len(reads) > scansBeforeLoad {
		t.Errorf("the day was scanned %d times", len(reads))
	}
	again := []Input{view("shared", "first", noon), view("shared", "u9", noon), cookieless(Pageview), cookieless("e0"), cookieless("e9")}
	if receipt := mustWrite(t, store, 1, again...); receipt.Duplicates != len(again) {
		t.Errorf("with the day in memory got %+v", receipt)
	}
}

func TestEventsThatShareAnIDAreNotReadBack(t *testing.T) {
	t.Parallel()
	db := newSpy(t)
	crowd := make([]Input, 5000)
	for i := range crowd {
		crowd[i] = view("shared", fmt.Sprint("u", i), noon.Add(time.Duration(i)*time.Second))
	}
	if receipt := mustWrite(t, openStore(t, db, Options{}), 1, crowd...); receipt.Accepted != len(crowd) {
		t.Fatalf("got %+v", receipt)
	}
	for _, unnamed := range []bool{false, true} {
		var r row
		(&enricher{}).identify(&Input{ID: "shared", Event: Pageview, DistinctID: "u7", Timestamp: noon, VisitorMadeByServer: unnamed}, &r)
		held := newHeldIDs(0)
		if err := held.read(t.Context(), storedEvents{db, 1, checkCells(t, openStore(t, db, Options{}), db, 1)}, []*row{&r}); err != nil {
			t.Fatal(err)
		}
		if held.claim(&r) || len(held.later) > 1 {
			t.Errorf("one duplicate was sought, and %d more identities were read", len(held.later))
		}
	}
}
