package importer

import (
	"cmp"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/griddlehq/griddle/internal/store/event"
)

const (
	// An import is suspect if it has at most fewVisitors, with manyViews for each.
	fewVisitors = 10
	manyViews   = 1000
)

// audience watches for the signs of a file that was misread.
type audience struct {
	views, viaCDN int
	// visitors holds the views' distinct ids, or else addresses, until there are more than a few.
	visitors map[string]bool
}

func (a *audience) add(e *entry) {
	if e.Event != event.Pageview && e.Event != event.Screen {
		return
	}
	if a.views++; e.viaCDN {
		a.viaCDN++
	}
	if a.visitors == nil {
		a.visitors = map[string]bool{}
	}
	if len(a.visitors) <= fewVisitors {
		a.visitors[cmp.Or(e.Properties.Get(deviceProperty).Text(), e.DistinctID, e.Properties.Get(addressProperty).Text())] = true
	}
}

func (a *audience) notes(stored int) (notes []string) {
	english := message.NewPrinter(language.English)
	if stored > 0 && a.views == 0 {
		notes = append(notes, "No view is among the events, so the Web page does not show them. A view is a $pageview or $screen event, or a row with a URL and no event name.")
	}
	if count := len(a.visitors); count > 0 && count <= fewVisitors && a.views >= manyViews*count {
		who := "one visitor or address"
		if count > 1 {
			who = english.Sprintf("%d visitors or addresses", count)
		}
		notes = append(notes, english.Sprintf("All %d views are from %s. Behind a proxy, log X-Forwarded-For and see --trusted-proxies; in a table, see --map.", a.views, who))
	}
	if 2*a.viaCDN > a.views {
		notes = append(notes, english.Sprintf("%d views came from a public address that forwarded for another. If that is a CDN, name its ranges in --trusted-proxies.", a.viaCDN))
	}
	return notes
}
