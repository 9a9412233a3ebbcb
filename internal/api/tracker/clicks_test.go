package tracker

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"
)

var firstID = regexp.MustCompile(`attr__id="(\w+)"`)

// expectTargets checks the ids of the elements that events of that name were about.
func (s *site) expectTargets(name string, want ...string) {
	s.t.Helper()
	var got []string
	for _, e := range s.await(name, len(want)) {
		got = append(got, firstID.FindStringSubmatch(e.Properties["$elements_chain"].(string))[1])
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Errorf("targets of %s (-want +got):\n%s", name, diff)
	}
}

const controlsPage = `TAG></script><body><p>Text</p><nav class="top">
	<button id="buy" class="primary big" onclick="event.stopPropagation()"><b>Buy</b>
		"now"</button>
	<a href="/cart?token=secret" onclick="return false">Cart</a>
</nav>`

func clicks(_ *testing.T, s *site) {
	s.Visit(s.url)
	s.Script(`buy.click()`)
	for _, selector := range []string{"p", "b", "a"} {
		s.Click(selector)
	}
	s.settle()
	const ancestors = `;nav.top:nth-child="2";body:nth-child="2";html:nth-child="1"`
	s.expect("$autocapture", "$elements_chain",
		`button.big.primary:attr__id="buy"nth-child="1"text="Buy \"now\""`+ancestors,
		`a:href="/cart"nth-child="2"text="Cart"`+ancestors)
	s.expect("$autocapture", "$event_type", "click", "click")
}

const shadowPage = `TAG></script><body style="margin:0"><div><template shadowrootmode="open">
	<button id="inner"><svg width="50" height="50"><rect width="50" height="50"/></svg></button>
</template></div>`

func shadowDOM(_ *testing.T, s *site) {
	s.Visit(s.url)
	s.Do(chromedp.MouseClickXY(25, 25))
	s.expectTargets("$autocapture", "inner")
}

const privatePage = `TAG></script><body onclick="return false">
	<input id="field" value="secret"> <textarea id="area">secret</textarea> <p id="editor" contenteditable>secret</p>
	<label id="label">secret</label>
	<button id="account">secret@example.com</button> <button id="card">secret 4242 4242 4242 4242</button>
	<a id="mail" href="mailto:secret@example.com">Write</a>
	<button id="partly">Hello <span hidden>secret</span></button>
	<button id="greeting" style="padding-left:99px">Hello <span data-griddle-ignore>secret</span></button>
	<div data-griddle-ignore><button id="ignored">secret</button></div>`

func privateText(t *testing.T, s *site) {
	s.Visit(s.url)
	captured := []string{"field", "area", "editor", "label", "account", "card", "mail", "partly", "greeting"}
	for _, id := range append(captured, "ignored") {
		s.Click("#" + id)
	}
	s.settle()
	s.expectTargets("$autocapture", captured...)
	for _, click := range s.named("$autocapture") {
		if strings.Contains(fmt.Sprint(click), "secret") {
			t.Errorf("private text in %v", click)
		}
	}
}

const linksPage = `TAG></script><body style="margin:0" onauxclick="return false">
	<a id="middle" href="OTHER/tab" style="display:block">New tab</a>
	<a id="inside" href="/about" onclick="return false">About</a> <a id="outside" href="OTHER/partner?ref=shop">Partner</a>`

func externalClicks(_ *testing.T, s *site) {
	s.Visit(s.url)
	s.Do(chromedp.MouseClickXY(5, 5, chromedp.ButtonMiddle))
	s.Click("#inside")
	s.Click("#outside")
	s.expect("$autocapture", "$external_click_url", s.on("other.test")+"/tab", nil, s.on("other.test")+"/partner?ref=shop")
}

const frustratingPage = `TAG></script><style>body { margin: 0 } body > * { display: block; height: 50px; margin: 0 }</style><body>
	<button id="dead" style="width:400px">Nothing</button>
	<p id="text">Words to select</p>
	<input id="field">
	<button id="alive" onclick="setTimeout(() => this.append('!'), 50)">Changes</button>
	<a id="route" href="/next" onclick="history.pushState({}, '', this.href); return false">Route</a>
	<div id="fake" style="cursor:pointer">Looks like a button</div>
	<button id="menu" onpointerdown="this.ariaExpanded = true">Opens on the press</button>`

func rageClicks(_ *testing.T, s *site) {
	s.Visit(s.url)
	// The browser's own times would depend on how busy the machine is.
	s.Script(`Object.defineProperty(Event.prototype, "timeStamp", {get() { return this.fakeTime ??= window.clock }}); window.clock = 0`)
	burst := func(gapMs int, y float64, xs ...float64) {
		for i, x := range xs {
			s.Script(fmt.Sprint("clock += ", gapMs))
			s.Do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(i+1)))
		}
		s.Script("clock += 5000")
	}
	burst(1100, 25, 10, 10, 10) // Too slow.
	burst(100, 25, 10, 50, 90)  // Too far apart.
	burst(100, 25, 10, 10)      // Too few.
	burst(100, 60, 10, 10, 10)  // Selects a paragraph.
	burst(100, 125, 10, 10, 10) // In a field.
	s.settle()
	s.expectTargets("$rageclick")

	burst(900, 25, 10, 30, 50, 50, 50, 50)
	s.settle()
	s.expectTargets("$rageclick", "dead")
}

func deadClicks(_ *testing.T, s *site) {
	s.Visit(s.url)
	// An answer to any click also answers the ones before it, so those that must stay dead come last.
	s.Click("#route")
	s.Click("#alive")
	s.WaitFor(`alive.textContent.endsWith("!")`)
	for _, id := range []string{"#menu", "#text", "#field", "#dead", "#fake"} {
		s.Click(id)
	}
	s.expectTargets("$dead_click", "dead", "fake")
}
