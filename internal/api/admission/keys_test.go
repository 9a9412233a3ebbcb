package admission

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/griddlehq/griddle/internal/db/schema/schematest"
	"github.com/griddlehq/griddle/internal/store/project"
)

func TestWrongKeys(t *testing.T) {
	const adminKey = "the-admin-key-of-this-test"
	projects, err := project.Open(t.Context(), schematest.New(t))
	if err != nil {
		t.Fatal(err)
	}
	_, keys, err := projects.Create(t.Context(), "shop", "UTC")
	if _, failure := projects.SetAdminKey(t.Context(), adminKey); err != nil || failure != nil {
		t.Fatal(err, failure)
	}
	c := New(Limits{}, projects, func(r *http.Request) netip.Addr { return netip.MustParseAddr(r.RemoteAddr) }, func(string) {})
	from := func(address string) *http.Request { return &http.Request{RemoteAddr: address} }
	// Spent ahead, so that the seconds which the test takes give no guess back.
	useUp := func(address string, sending bool) {
		left, found := c.guesses.left.GetIfPresent(guesser{networkOf(netip.MustParseAddr(address)), sending})
		for n := 0; found && n < guessBurst+3600*guessPace; n++ {
			left.Reserve()
		}
	}
	admitted := func(address, key string, want project.Kind) {
		t.Helper()
		if caller, err := c.Authenticate(from(address), key); err != nil || caller.Kind != want {
			t.Errorf("from %s got %q, %v; want %q", address, caller.Kind, err, want)
		}
	}

	t.Run("one revoked key is no guess, however often it is sent", func(t *testing.T) {
		for range 2 * guessBurst {
			if _, err := c.Authenticate(from("192.0.2.1"), "revoked"); !errors.Is(err, project.ErrUnknownKey) {
				t.Fatalf("got %v, want %v", err, project.ErrUnknownKey)
			}
		}
		admitted("192.0.2.1", adminKey, project.AdminKey)
	})

	t.Run("guesses shut only the admin key out, and only from their network", func(t *testing.T) {
		var err error
		guessed := 0
		for ; guessed < 10*guessBurst; guessed++ {
			if _, err = c.Authenticate(from(fmt.Sprintf("2001:db8::%x", guessed)), fmt.Sprint("guess", guessed)); !errors.Is(err, project.ErrUnknownKey) {
				break
			}
		}
		if wantRefusal(t, err, http.StatusTooManyRequests, "sign-in-attempts"); guessed < guessBurst {
			t.Errorf("it was refused after %d guesses, want %d", guessed, guessBurst)
		}
		useUp("2001:db8::1", false)
		_, err = c.Authenticate(from("2001:db8::ffff"), adminKey)
		wantRefusal(t, err, http.StatusTooManyRequests, "sign-in-attempts")
		admitted("2001:db8::ffff", keys[project.SecretKey], project.SecretKey)
		admitted("2001:db8:0:1::1", adminKey, project.AdminKey)
	})

	t.Run("a sender's wrong keys are counted apart", func(t *testing.T) {
		_, _ = c.AuthenticateSender(from("192.0.2.2"), "wrong")
		useUp("192.0.2.2", true)
		_, err := c.AuthenticateSender(from("192.0.2.2"), adminKey)
		wantRefusal(t, err, http.StatusTooManyRequests, "sign-in-attempts")
		admitted("192.0.2.2", adminKey, project.AdminKey)
	})

	t.Run("the admin key is no SDK's token", func(t *testing.T) {
		if _, err := c.AuthenticateToken(t.Context(), adminKey); !errors.Is(err, project.ErrUnknownKey) {
			t.Errorf("got %v, want %v", err, project.ErrUnknownKey)
		}
		if caller, err := c.AuthenticateToken(t.Context(), keys[project.CaptureKey]); err != nil || caller.Project.Name != "shop" {
			t.Errorf("got %+v, %v", caller, err)
		}
	})
}

func TestEachProjectHasItsOwnCaptureRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var counted []string
		c := New(Limits{CaptureRate: 2}, nil, nil, func(limit string) { counted = append(counted, limit) })
		takes := func(projectID uint64, requests int) {
			t.Helper()
			for n := range requests {
				if err := c.Capture(projectID); err != nil {
					t.Fatalf("request %d: %v", n+1, err)
				}
			}
			wantRefusal(t, c.Capture(projectID), http.StatusTooManyRequests, "capture-rate")
		}
		takes(1, 2*captureBurst)
		takes(2, 2*captureBurst)
		time.Sleep(time.Second)
		takes(1, 2)
		if want := slices.Repeat([]string{"capture-rate"}, 3); !slices.Equal(counted, want) {
			t.Errorf("the metrics were told %q, want %q", counted, want)
		}
	})
}
