// Package admission decides which requests the server takes on: whose key it is,
// how often they may ask, and how many reads run at once. Every protocol asks it,
// and words a Refusal in its own way.
package admission

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"runtime"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"

	"github.com/griddlehq/griddle/internal/base/memo"
	"github.com/griddlehq/griddle/internal/store/project"
)

// Limits are those that an operator can set. One that is zero takes its default.
type Limits struct {
	// QueryTime and QueryMemory bound one statement of a read.
	QueryTime   time.Duration
	QueryMemory uint64
	// ProjectQueries is how many reads of one project run at once.
	ProjectQueries int
	// CaptureRate is how many requests a second a project takes with no secret.
	CaptureRate int
}

// OrDefault fills in the limits that are zero.
func (l Limits) OrDefault() Limits {
	return Limits{
		QueryTime:      cmp.Or(l.QueryTime, 2*time.Minute),
		QueryMemory:    cmp.Or(l.QueryMemory, 8<<30),
		ProjectQueries: cmp.Or(l.ProjectQueries, max(4, runtime.GOMAXPROCS(0))),
		CaptureRate:    cmp.Or(l.CaptureRate, 2000),
	}
}

// Refusal is a request that is over a limit for now. Nothing was done, and it may be sent again.
type Refusal struct {
	Status int
	// Limit is its name in the docs and the metrics.
	Limit  string
	Detail string
}

func (r *Refusal) Error() string { return fmt.Sprintf("over the limit %s: %s", r.Limit, r.Detail) }

// Control is safe for concurrent use.
type Control struct {
	Limits
	projects *project.Store
	clientOf func(*http.Request) netip.Addr
	refused  func(limit string)

	reads     *slots
	guesses   *guesses
	captures  memo.Cache[uint64, *rate.Limiter]
	hostnames memo.Cache[uint64, *refusedHostnames]
}

// New makes a Control. It tells refused of each Refusal.
func New(limits Limits, projects *project.Store, clientOf func(*http.Request) netip.Addr, refused func(limit string)) *Control {
	limits = limits.OrDefault()
	return &Control{
		Limits: limits, projects: projects, clientOf: clientOf, refused: refused,
		reads: newSlots(limits.ProjectQueries), guesses: newGuesses(), captures: newBounded[uint64, *rate.Limiter](),
		hostnames: newBounded[uint64, *refusedHostnames](),
	}
}

func (c *Control) refuse(status int, limit, format string, arguments ...any) error {
	c.refused(limit)
	return &Refusal{status, limit, fmt.Sprintf(format, arguments...)}
}

// newBounded makes a map that strangers cannot grow without end.
func newBounded[K comparable, V any]() memo.Cache[K, V] {
	return otter.Must(&otter.Options[K, V]{MaximumSize: 100_000})
}

func limiterOf[K comparable](limiters memo.Cache[K, *rate.Limiter], key K, pace rate.Limit, burst int) *rate.Limiter {
	limiter, _ := limiters.ComputeIfAbsent(key, func() (*rate.Limiter, bool) { return rate.NewLimiter(pace, burst), false })
	return limiter
}
