package importer

import (
	"net/url"
	"path"
	"strings"
)

// The evidence that it takes to name a log's site.
const (
	minSiteWitnesses = 10
	minSiteShare     = 0.9
)

// siteOf works out whose log a sample is from, or gives "". A log does not say,
// but a site's stylesheets and scripts are asked for by its own pages. Images
// would not do, as other sites embed them.
func siteOf(sample []byte) string {
	witnesses, total := map[string]int{}, 0
	for line := range strings.Lines(string(sample)) {
		entry, err := parseLogLine(strings.TrimSpace(line))
		if err != nil {
			continue
		}
		if entry.host != "" {
			return "" // The lines name their own.
		}
		_, target := entry.methodAndTarget()
		target, _, _ = strings.Cut(target, "?")
		if page, err := url.Parse(entry.referrer); err == nil && page.Host != "" && (path.Ext(target) == ".css" || path.Ext(target) == ".js") {
			witnesses[strings.TrimPrefix(strings.ToLower(page.Host), "www.")]++
			total++
		}
	}
	for host, count := range witnesses {
		if count >= minSiteWitnesses && float64(count) >= minSiteShare*float64(total) {
			return host
		}
	}
	return ""
}
