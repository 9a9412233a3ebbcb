package browsertest

import (
	"context"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// Tab is one page of a browser. A step that fails ends the test.
type Tab struct {
	t   testing.TB
	ctx context.Context
}

// Run returns what action gives.
func Run[T any](tab *Tab, action chromedp.Action[T]) T {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.ctx, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		tab.t.Fatalf("browser: %v", err)
	}
	return value
}

// Eval returns the value of a JavaScript expression, once it has one if it is a promise.
func Eval[T any](tab *Tab, expression string) T {
	tab.t.Helper()
	return Run(tab, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Do runs steps in order.
func (tab *Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	Run(tab, chromedp.Steps(steps...))
}

// Script runs JavaScript statements.
func (tab *Tab) Script(statements string) {
	tab.t.Helper()
	Eval[bool](tab, "(async () => {"+statements+"\n})().then(() => true)")
}

// Visit goes to url, and waits for it to load.
func (tab *Tab) Visit(url string) {
	tab.t.Helper()
	tab.Do(chromedp.Navigate(url))
}

// Click waits for the first match of a CSS selector to show, and clicks it with the mouse.
func (tab *Tab) Click(selector string) {
	tab.t.Helper()
	tab.Do(chromedp.Click(chromedp.CSS(selector)))
}

// WaitFor waits until a JavaScript expression is truthy, across navigations too.
func (tab *Tab) WaitFor(expression string) {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.ctx, patience)
	defer cancel()
	for {
		holds, err := chromedp.Run(ctx, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		if holds {
			return
		}
		select {
		case <-ctx.Done():
			tab.t.Fatalf("browser: %s never held (last error: %v)", expression, err)
		case <-time.After(25 * time.Millisecond):
		}
	}
}
