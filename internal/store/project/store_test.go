package project

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/schema/schematest"
	"github.com/griddlehq/griddle/internal/model/query"
)

type fixture struct {
	*Store
	t    *testing.T
	db   clickhouse.DB
	shop Project
	keys map[Kind]string
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{t: t, db: schematest.New(t)}
	f.restart()
	var err error
	f.shop, f.keys, err = f.Create(t.Context(), "shop", "Europe/Berlin")
	f.check(err)
	return f
}

func (f *fixture) restart() {
	f.t.Helper()
	var err error
	f.Store, err = Open(f.t.Context(), f.db)
	f.check(err)
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) wantKind(secret string, want Kind) Caller {
	f.t.Helper()
	caller, err := f.Authenticate(secret)
	if err != nil || caller.Kind != want {
		f.t.Errorf("got kind %q and error %v, want %q", caller.Kind, err, want)
	}
	return caller
}

func (f *fixture) wantRefused(secret string, want error) {
	f.t.Helper()
	if caller, err := f.Authenticate(secret); !errors.Is(err, want) {
		f.t.Errorf("got kind %q and error %v, want %v", caller.Kind, err, want)
	}
}

func anyField(name string) (query.Field, error) { return query.Field{Name: name}, nil }

func TestEverythingSurvivesARestart(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	_, err := f.Configure(ctx, f.shop.ID, func(_ *string, settings *Settings) {
		settings.PathRules = []PathRule{{Pattern: `'\d+"`, Replacement: `\0\\`}}
	})
	f.check(err)
	_, err = f.CreateGoal(ctx, f.shop.ID, GoalDefinition{
		Name: "Paid", Event: "purchase", Filters: []query.FilterSpec{{Field: "property:total", Op: "gt", Values: []query.Scalar{"10"}}},
	}, anyField)
	f.check(err)
	want, err := f.RaiseEpoch(ctx, f.shop.ID)
	f.check(err)
	wantKeys := f.Keys(f.shop.ID)
	if want.Epoch != 1 || len(want.Salt) != 32 || len(want.Goals) != 1 {
		t.Fatalf("the project is %+v", want)
	}

	f.restart()
	for kind, secret := range f.keys {
		if diff := cmp.Diff(want, f.wantKind(secret, kind).Project); diff != "" {
			t.Error(diff)
		}
	}
	if diff := cmp.Diff(wantKeys, f.Keys(f.shop.ID)); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyTheCaptureKeyIsStoredAsItIs(t *testing.T) {
	f := newFixture(t)
	link, err := f.CreateShareLink(t.Context(), f.shop.ID, "Investors", nil)
	f.check(err)
	f.keys[ShareLink] = link.Secret
	f.keys[AdminKey], err = f.SetAdminKey(t.Context(), "")
	f.check(err)

	var stored string
	_, err = f.db.Query(t.Context(), clickhouse.Statement{
		SQL: "SELECT groupConcat(document) FROM (SELECT document FROM projects UNION ALL SELECT document FROM server_state)",
	}, func(row clickhouse.Row) error { return row.Scan(&stored) })
	f.check(err)
	for kind, secret := range f.keys {
		if got := strings.Contains(stored, secret); got != (kind == CaptureKey) {
			t.Errorf("the %s key is stored as it is: %v", kind, got)
		}
	}
}

func TestAdminKey(t *testing.T) {
	f := newFixture(t)
	start := func(configured string) string {
		t.Helper()
		f.restart()
		made, err := f.SetAdminKey(t.Context(), configured)
		f.check(err)
		return made
	}
	f.wantRefused("", ErrUnknownKey)
	first := start("")
	if start("") != "" || start("chosen\n") != "" {
		t.Error("a later start made another key")
	}
	start("")
	f.wantKind("chosen", AdminKey)
	f.wantRefused(first, ErrUnknownKey)
}

func TestConcurrentChangesAllHold(t *testing.T) {
	const writers = 8
	f, ctx := newFixture(t), t.Context()
	var group sync.WaitGroup
	creations := make([]error, writers)
	for i := range writers {
		group.Go(func() {
			_, keyErr := f.CreateKey(ctx, f.shop.ID, ReadKey, fmt.Sprint(i))
			_, epochErr := f.RaiseEpoch(ctx, f.shop.ID)
			if err := errors.Join(keyErr, epochErr); err != nil {
				t.Error(err)
			}
			f.wantKind(f.keys[ReadKey], ReadKey)
			_, _, creations[i] = f.Create(ctx, "blog", "")
		})
	}
	group.Wait()
	f.restart()
	if shop, _ := f.Get("shop"); shop.Epoch != writers || len(f.Keys(shop.ID)) != len(f.keys)+writers {
		t.Errorf("epoch %d and %d keys after %d writers", shop.Epoch, len(f.Keys(shop.ID)), writers)
	}
	if others := slices.DeleteFunc(creations, func(err error) bool { return errors.Is(err, ErrExists) }); !slices.Equal(others, []error{nil}) {
		t.Errorf("want one creation to win, got %v", others)
	}
}

func TestAChangeThatIsNotStoredIsNotShown(t *testing.T) {
	f := newFixture(t)
	f.check(f.db.Close())
	if _, err := f.RaiseEpoch(t.Context(), f.shop.ID); err == nil {
		t.Fatal("a closed database took a change")
	}
	if caller := f.wantKind(f.keys[ReadKey], ReadKey); caller.Project.Epoch != 0 {
		t.Error("the change is shown")
	}
}

func TestAnInterruptedDeletionIsFinishedLater(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	errDisk := errors.New("disk full")
	if err := f.Delete(ctx, f.shop.ID, []Eraser{func(context.Context, uint64) error { return errDisk }}); !errors.Is(err, errDisk) {
		t.Fatalf("got %v", err)
	}
	f.wantRefused(f.keys[SecretKey], ErrUnknownKey)

	f.restart()
	f.wantRefused(f.keys[SecretKey], ErrUnknownKey)
	if _, _, err := f.Create(ctx, "shop", ""); !errors.Is(err, ErrExists) || len(f.List()) != 0 {
		t.Errorf("while deleting: creation gives %v, and the list is %v", err, f.List())
	}
	var erased []uint64
	erasers := []Eraser{func(_ context.Context, id uint64) error {
		erased = append(erased, id)
		return nil
	}}
	f.check(f.FinishDeletions(ctx, erasers))

	f.restart()
	again, _, err := f.Create(ctx, "shop", "")
	f.check(err)
	f.check(f.FinishDeletions(ctx, erasers))
	if !slices.Equal(erased, []uint64{f.shop.ID}) || again.ID <= f.shop.ID {
		t.Errorf("erased %v; the id went from %d to %d", erased, f.shop.ID, again.ID)
	}
}

func TestErasureWaitsForWritesInFlight(t *testing.T) {
	f := newFixture(t)
	done, err := f.BeginWrite(f.shop.ID)
	f.check(err)
	var order []string
	deleted := make(chan error)
	go func() {
		deleted <- f.Delete(t.Context(), f.shop.ID, []Eraser{func(context.Context, uint64) error {
			order = append(order, "erase")
			return nil
		}})
	}()
	for { // Until the deletion has begun, and refuses new writes.
		another, err := f.BeginWrite(f.shop.ID)
		if errors.Is(err, ErrNotFound) {
			break
		}
		another()
	}
	_, _, err = f.Create(t.Context(), "blog", "") // The wait must not hold up other changes.
	f.check(err)
	order = append(order, "write")
	done()
	f.check(<-deleted)
	if !slices.Equal(order, []string{"write", "erase"}) {
		t.Errorf("the order was %v", order)
	}
}
