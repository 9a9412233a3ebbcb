package httpbody

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
)

// smallBody is always let in, so that large writes cannot shut out queries and page views.
const smallBody = 64 << 10

// Budget bounds the bytes of the large bodies that are in memory. Three rules
// keep a sender from holding it against the others:
//
//  1. A body is charged as it arrives, and decompressed only once it has. A
//     sender that stalls holds no more than it has sent.
//  2. When there is no room, the unfinished body that has gone longest without
//     another smallBody of bytes gives way. A trickle is no better than a stall.
//  3. Bodies that anyone could have sent get half of the budget together, and
//     displace only each other.
type Budget struct {
	Limit int64
	// Refused is told of each body that did not fit.
	Refused func()

	// mutex guards what follows, and every account.
	mutex sync.Mutex
	// held is all bodies' bytes, large those of the large ones, and public those of the large public ones.
	held, large, public int64
	// arriving has the large bodies that have not ended.
	arriving map[*account]struct{}
	// steps counts the times that any body has grown by smallBody.
	steps uint64
}

var errOverBudget = errors.New("over the limit body-memory: the server holds too many request bodies")

// account is one request's part of a Budget.
type account struct {
	budget          *Budget
	held            int64
	public, refused bool
	// lastStep is the budget's steps when this body last made one.
	lastStep uint64
	// interrupt ends the wait for the rest of the body. It is nil unless that is arriving.
	interrupt func()
}

type accountKey struct{}

// Open has the bodies that are read from the request it gives charged until settle is called.
func (b *Budget) Open(r *http.Request) (charged *http.Request, settle func()) {
	a := &account{budget: b}
	return r.WithContext(context.WithValue(r.Context(), accountKey{}, a)), func() { a.locked(func() { a.resize(0) }) }
}

// Held is how many bytes are charged now.
func (b *Budget) Held() int64 {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.held
}

// MarkPublic says, before its body is read, that a request has shown no secret.
func MarkPublic(r *http.Request) {
	a := accountOf(r.Context())
	a.locked(func() { a.public = true })
}

// accountOf gives a request that no Budget has opened an account without a limit.
func accountOf(ctx context.Context) *account {
	if a, open := ctx.Value(accountKey{}).(*account); open {
		return a
	}
	return &account{budget: &Budget{Limit: 1 << 62}}
}

func (a *account) locked(step func()) {
	a.budget.mutex.Lock()
	defer a.budget.mutex.Unlock()
	step()
}

// receive reads a body from the network. Until it has ended, interrupt may be called.
func (a *account) receive(body io.Reader, interrupt func()) (content []byte, err error) {
	a.locked(func() { a.interrupt = interrupt })
	defer a.locked(func() {
		a.interrupt = nil
		delete(a.budget.arriving, a)
		if a.refused {
			content, err = nil, errOverBudget
		}
	})
	return io.ReadAll(chargedReader{body, a})
}

type chargedReader struct {
	io.Reader
	account *account
}

func (r chargedReader) Read(p []byte) (count int, err error) {
	count, err = r.Reader.Read(p)
	r.account.locked(func() {
		if r.account.charge(int64(count)); r.account.refused {
			err = errOverBudget
		}
	})
	return count, err
}

func (a *account) charge(bytes int64) {
	if a.refused {
		return
	}
	b := a.budget
	if a.held <= smallBody || a.held/smallBody != (a.held+bytes)/smallBody {
		b.steps++
		a.lastStep = b.steps
	}
	a.resize(a.held + bytes)
	for a.held > smallBody && (b.large > b.Limit || a.public && b.public > b.Limit/2) {
		slowest := a
		for other := range b.arriving {
			if other.lastStep < slowest.lastStep && (other.public || !a.public) {
				slowest = other
			}
		}
		// Its bytes are released at once, or all the large bodies that are arriving would fail together.
		slowest.refused = true
		slowest.resize(0)
		b.Refused()
		if slowest != a {
			slowest.interrupt()
		}
	}
}

// resize keeps the budget's sums in step with the account.
func (a *account) resize(held int64) {
	b, ifLarge := a.budget, func(bytes int64) int64 {
		if bytes <= smallBody {
			return 0
		}
		return bytes
	}
	growth := ifLarge(held) - ifLarge(a.held)
	b.held, b.large, a.held = b.held+held-a.held, b.large+growth, held
	if a.public {
		b.public += growth
	}
	switch {
	case held <= smallBody || a.interrupt == nil:
		delete(b.arriving, a)
	case b.arriving == nil:
		b.arriving = map[*account]struct{}{a: {}}
	default:
		b.arriving[a] = struct{}{}
	}
}
