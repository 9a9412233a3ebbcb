package capture

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/griddlehq/griddle/internal/store/project"
)

// CheckPage refuses an event from a site that the project does not list. Both the
// request's Origin and the page's URL have to be allowed, where they name a host,
// and one of them has to: under a strict referrer policy, a beacon's Origin is "null".
func CheckPage(settings project.Settings, origin, pageURL string) error {
	if len(settings.AllowedHostnames) == 0 {
		return nil
	}
	sender, page := hostnameOf(origin), hostnameOf(pageURL)
	for _, hostname := range []string{cmp.Or(sender, page), cmp.Or(page, sender)} {
		if !settings.AllowsHost(hostname) {
			return refusedHostname{Refuse(http.StatusForbidden, "the hostname %.255q is not in the project's allowed_hostnames", hostname), hostname}
		}
	}
	return nil
}

type refusedHostname struct {
	error
	hostname string
}

func (r refusedHostname) Unwrap() error { return r.error }

// NoteRefusal shows the project's owner the hostname, if err is from CheckPage.
func (in *Intake) NoteRefusal(projectID uint64, err error) {
	if refused, ok := errors.AsType[refusedHostname](err); ok {
		in.Admission.NoteRefusedHostname(projectID, refused.hostname)
	}
}

// hostnameOf parses only up to the path, since net/url refuses paths that browsers report.
func hostnameOf(address string) string {
	_, rest, _ := strings.Cut(address, "://")
	if end := strings.IndexAny(rest, `/?#\`); end >= 0 {
		rest = rest[:end]
	}
	parsed, err := url.Parse("//" + rest)
	if err != nil {
		return ""
	}
	return parsed.Hostname()
}
