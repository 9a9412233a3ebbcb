package httpbody

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
)

// Budget bounds the bytes of all the bodies that are in memory, decompressed. A
// body is charged as it arrives, so a sender that stalls holds only what it has sent.
type Budget struct {
	Limit int64
	// Refused is told of each body that did not fit.
	Refused func()

	held atomic.Int64
}

var errOverBudget = errors.New("over the limit body-memory: the server holds too many request bodies")

// account is one request's part of a Budget.
type account struct {
	budget *Budget
	held   atomic.Int64
}

type accountKey struct{}

// Open has the bodies that are read from the request it gives charged until settle is called.
func (b *Budget) Open(r *http.Request) (charged *http.Request, settle func()) {
	a := &account{budget: b}
	return r.WithContext(context.WithValue(r.Context(), accountKey{}, a)), a.settle
}

// Held is how many bytes are charged now.
func (b *Budget) Held() int64 { return b.held.Load() }

func (a *account) settle() { a.budget.held.Add(-a.held.Swap(0)) }

func charging(ctx context.Context, body io.Reader) io.Reader {
	if a, open := ctx.Value(accountKey{}).(*account); open {
		return chargedReader{body, a}
	}
	return body
}

type chargedReader struct {
	io.Reader
	account *account
}

// smallBody is always let in, so that large writes cannot shut out queries and page views.
const smallBody = 64 << 10

func (r chargedReader) Read(p []byte) (int, error) {
	count, err := r.Reader.Read(p)
	budget := r.account.budget
	if own, all := r.account.held.Add(int64(count)), budget.held.Add(int64(count)); own > smallBody && all > budget.Limit {
		// At once, or all the large bodies that are arriving would fail together.
		r.account.settle()
		budget.Refused()
		return count, errOverBudget
	}
	return count, err
}
