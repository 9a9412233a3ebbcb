package importer

import (
	"cmp"
	"errors"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/event"
)

var pageExtensions = []string{"", ".html", ".htm", ".xhtml", ".php", ".asp", ".aspx", ".jsp"}

// logReader turns the lines of an access log that are views into events.
type logReader struct {
	lines *lineReader
	host  string
	// site is the host that the log seems to be of, for lines that have no other.
	site        string
	wasCombined bool
}

func (r *logReader) next() (record, int, error) {
	l, err := r.lines.nextText()
	if err != nil {
		return record{}, l.number, err
	}
	entry, err := parseLogLine(l.text)
	if err != nil {
		return record{}, l.number, badRecord{err}
	}
	// The rest of this line may still be on its way to the disk. Stored now, it
	// would count a second time when the grown file is imported.
	if l.unended && r.wasCombined && !entry.combined {
		return record{}, l.number, badRecord{errors.New("the line is cut short: it has no referrer and user agent")}
	}
	r.wasCombined = entry.combined

	method, target := entry.methodAndTarget()
	if err := checkView(method, entry.status, target); err != nil {
		return record{}, l.number, err
	}
	rec := record{Input: event.Input{Event: event.Pageview, Timestamp: entry.time}, content: []byte(l.text)}
	rec.setDefault(urlProperty, absoluteURL(cmp.Or(r.host, entry.host, r.site), target))
	rec.setDefault(referrerProperty, entry.referrer)
	rec.setDefault(agentProperty, entry.agent)
	rec.setDefault(addressProperty, entry.address)
	return rec, l.number, nil
}

// checkView returns the reason why a request is not a view, if it is not.
func checkView(method string, status int, target string) error {
	switch {
	case method != http.MethodGet:
		return skip("not a GET")
	case status/100 != 2 && status != http.StatusNotModified:
		return skip("not answered 2xx or 304")
	case !isPage(target):
		return skip("not a page")
	}
	return nil
}

func isPage(target string) bool {
	if end := strings.IndexAny(target, "?#"); end >= 0 {
		target = target[:end]
	}
	if !strings.HasPrefix(target, "/") {
		_, afterScheme, absolute := strings.Cut(target, "://")
		if !absolute {
			return false
		}
		_, target, _ = strings.Cut(afterScheme, "/")
	}
	return slices.Contains(pageExtensions, strings.ToLower(path.Ext(target)))
}

// absoluteURL puts a path on a host, if there is one. A log does not record the scheme.
func absoluteURL(host, target string) string {
	if host == "" || !strings.HasPrefix(target, "/") {
		return target
	}
	return "https://" + host + target
}
