package admission

import (
	"context"
	"crypto/sha256"
	"errors"
	"net/http"
	"net/netip"

	"golang.org/x/time/rate"

	"github.com/griddlehq/griddle/internal/base/memo"
	"github.com/griddlehq/griddle/internal/store/project"
)

const (
	// An address may try guessBurst wrong keys at once, and then guessPace a second.
	guessBurst = 100
	guessPace  = 1
	// captureBurst is how many seconds of a project's rate may come at once.
	captureBurst = 5
)

// guesses counts the different wrong keys of each guesser. A program that keeps
// sending one revoked key is not guessing.
type guesses struct {
	left  memo.Cache[guesser, *rate.Limiter]
	tried memo.Cache[[sha256.Size]byte, struct{}]
}

// guesser is an address, either as it sends events or as it does anything else.
type guesser struct {
	network netip.Prefix
	sending bool
}

func newGuesses() *guesses {
	return &guesses{newBounded[guesser, *rate.Limiter](), newBounded[[sha256.Size]byte, struct{}]()}
}

// Authenticate finds who holds a key, share link or token, as of now on any server.
//
// Only the admin key can have been chosen by a person, so only that is refused to
// an address that has been guessing. Others behind the same address keep working.
func (c *Control) Authenticate(r *http.Request, secret string) (project.Caller, error) {
	return c.authenticate(r, secret, false)
}

// AuthenticateSender is Authenticate for a route that takes events from any page.
// Its wrong keys are counted apart, so that they shut the admin key out of no other.
func (c *Control) AuthenticateSender(r *http.Request, secret string) (project.Caller, error) {
	return c.authenticate(r, secret, true)
}

// AuthenticateToken is Authenticate for the SDKs' routes. They do not know the
// admin key, so a wrong token is no guess at it.
func (c *Control) AuthenticateToken(ctx context.Context, token string) (project.Caller, error) {
	caller, err := c.holderOf(ctx, token)
	if caller.Kind == project.AdminKey {
		return project.Caller{}, project.ErrUnknownKey
	}
	return caller, err
}

func (c *Control) holderOf(ctx context.Context, secret string) (project.Caller, error) {
	if caller, err := c.projects.Authenticate(secret); err == nil && caller.Kind == project.CaptureKey {
		// These are too many to cost a statement each. The store catches up by itself.
		return caller, nil
	}
	if err := c.projects.Sync(ctx); err != nil {
		return project.Caller{}, err
	}
	return c.projects.Authenticate(secret)
}

func (c *Control) authenticate(r *http.Request, secret string, sending bool) (project.Caller, error) {
	caller, err := c.holderOf(r.Context(), secret)
	wrong := errors.Is(err, project.ErrUnknownKey)
	if !wrong && caller.Kind != project.AdminKey {
		return caller, err
	}
	left := limiterOf(c.guesses.left, guesser{networkOf(c.clientOf(r)), sending}, guessPace, guessBurst)
	if left.Tokens() < 1 {
		return project.Caller{}, c.refuse(http.StatusTooManyRequests, "sign-in-attempts", "this address has tried too many wrong keys")
	}
	if wrong {
		if _, isNew := c.guesses.tried.SetIfAbsent(sha256.Sum256([]byte(secret)), struct{}{}); isNew {
			left.Reserve()
		}
	}
	return caller, err
}

// networkOf takes an IPv6 address by its /64, all of which one machine may have.
func networkOf(address netip.Addr) netip.Prefix {
	network, _ := address.Prefix(min(address.BitLen(), 64)) // An unknown address gives the zero one.
	return network
}

// Capture counts a request that sends a project events with no secret.
func (c *Control) Capture(projectID uint64) error {
	if limiterOf(c.captures, projectID, rate.Limit(c.CaptureRate), c.CaptureRate*captureBurst).Allow() {
		return nil
	}
	return c.refuse(http.StatusTooManyRequests, "capture-rate", "a project takes %d requests a second with its public key", c.CaptureRate)
}
