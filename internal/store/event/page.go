package event

import (
	"cmp"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/griddlehq/griddle/internal/base/urlpath"
)

// link is a URL taken apart. net/url would refuse many that browsers report,
// such as any with a stray percent sign.
type link struct {
	// bare is the URL less its query, its fragment and any password.
	bare              string
	host, path, query string
}

func parseLink(text string) link {
	text, _, _ = strings.Cut(text, "#")
	var l link
	l.bare, l.query, _ = strings.Cut(text, "?")
	scheme, rest, absolute := strings.Cut(l.bare, "://")
	if !absolute || strings.Contains(scheme, "/") {
		l.path = l.bare
		return l
	}
	l.host, l.path = rest, "/"
	if slash := strings.IndexByte(rest, '/'); slash >= 0 {
		l.host, l.path = rest[:slash], rest[slash:]
	}
	if at := strings.LastIndexByte(l.host, '@'); at >= 0 {
		l.host, l.bare = l.host[at+1:], scheme+"://"+rest[at+1:]
	}
	l.host = strings.ToLower(l.host)
	return l
}

func (l link) isApp() bool { return strings.HasPrefix(l.bare, "android-app://") }

// describePage derives from the URL whatever was not sent beside it.
func describePage(s *sent, own ownSite, r *row) {
	current := parseLink(r.text[colURL])
	r.text[colHost] = cmp.Or(r.text[colHost], current.host)
	r.text[colPage] = pageOf(cmp.Or(r.text[colPage], current.path))
	r.text[colPreviousPage] = previousPage(s, r.text[colHost])
	for c := colUTMSource; c <= colUTMContent; c++ {
		if r.text[c] == "" {
			r.text[c] = queryValue(parameter(current.query, columns[c].property))
		}
	}
	describeSource(s, own, current.query, r)
}

// parameter is the first value, still escaped, that a query gives a name.
func parameter(query, name string) string {
	if !strings.Contains(query, name) {
		return ""
	}
	for pair := range strings.SplitSeq(query, "&") {
		if key, value, _ := strings.Cut(pair, "="); key == name && setText(value) != "" {
			return value
		}
	}
	return ""
}

func queryValue(escaped string) string {
	value, err := url.QueryUnescape(escaped)
	if err != nil || !utf8.ValidString(value) {
		return escaped
	}
	return setText(value)
}

// pageOf is a path without its query, in the one spelling that pages are stored in.
func pageOf(path string) string {
	path, _, _ = strings.Cut(path, "?")
	// A fragment may be a route, but parameters in it are how a sign-in hands over its token.
	if page, fragment, found := strings.Cut(path, "#"); found {
		if route, _, hasParameters := strings.Cut(fragment, "="); hasParameters {
			path = strings.TrimSuffix(page+"#"+route[:strings.LastIndexByte(route, '/')+1], "#")
		}
	}
	return urlpath.Decode(path)
}

// previousPage is a path on the same host, and otherwise an address.
func previousPage(s *sent, host string) string {
	if left := s.text(sentLeftPage); left != "" {
		return pageOf(left)
	}
	address := referrerText(s.text(sentReferrer))
	if referrer := parseLink(address); sameHost(referrer.host, host) {
		return pageOf(referrer.path)
	}
	return address
}

func leavesSite(own ownSite, target, host string) bool {
	targetHost := parseLink(target).host
	return targetHost != "" && !own.has(targetHost, host)
}
