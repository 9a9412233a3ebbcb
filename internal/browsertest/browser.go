// Package browsertest drives a real Chromium from a test.
//
// The browser can reach this machine only: 127.0.0.1, localhost, and any name
// under .test, so that one server can play several sites.
package browsertest

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/griddlehq/griddle/internal/testenv"
)

// UserAgent is an ordinary desktop Chrome's. The headless one counts as a bot.
const UserAgent = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"

const browserVariable = "GRIDDLE_TEST_BROWSER"

// unusedFeatures are chromedp's own two, and those that start a process for each window only to draw
// a toolbar, or to have it in reserve.
const unusedFeatures = "Translate,BlinkGenPropertyTrees,InitialWebUI,WebUIReloadButton,PreloadTopChromeWebUI," +
	"WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,SpareRendererForSitePerProcess"

// patience bounds each step. It is only ever spent by a test that fails.
const patience = 45 * time.Second

// Browser is a running Chromium.
type Browser struct{ ctx context.Context }

// New starts a browser for t, and opens a tab in it.
func New(t testing.TB) *Tab {
	t.Helper()
	return Launch(t).NewTab(t)
}

// Launch starts a browser that ends with t. Without one installed it skips the
// test, or fails it when CI is set.
func Launch(t testing.TB) *Browser {
	t.Helper()
	// chromedp adds --no-sandbox itself, and only for root.
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(find(t)),
		chromedp.DisableGPU,
		chromedp.WindowSize(1280, 900),
		chromedp.UserAgent(UserAgent),
		chromedp.Flag("disable-blink-features", "AutomationControlled"),
		chromedp.Flag("disable-features", unusedFeatures),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
	})
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(release)
	ctx, kill := chromedp.NewContext(allocator)
	t.Cleanup(kill)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("start the browser: %v", err)
	}
	return &Browser{ctx}
}

func find(t testing.TB) string {
	t.Helper()
	if path := os.Getenv(browserVariable); path != "" {
		return path
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	testenv.Lacks(t, "this test needs Chromium or Chrome: put it on PATH, or name it in "+browserVariable)
	return ""
}

// NewTab opens a tab that ends with t. It has storage and cookies of its own,
// so it is a new visitor.
func (b *Browser) NewTab(t testing.TB) *Tab {
	t.Helper()
	return open(b.ctx, t, chromedp.WithNewBrowserContext())
}

// NewSibling opens another tab of the same person, which shares this one's storage and cookies.
func (tab *Tab) NewSibling() *Tab {
	tab.t.Helper()
	return open(tab.ctx, tab.t)
}

func open(parent context.Context, t testing.TB, options ...chromedp.ContextOption) *Tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(parent, append(options, chromedp.WithNewWindow(true))...)
	t.Cleanup(closeTab)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("open a tab: %v", err)
	}
	return &Tab{t: t, ctx: ctx}
}
