package importer

import (
	"errors"
	"net/url"
	"path"
	"strings"
)

const (
	// The evidence that it takes to name a log's site.
	minSiteWitnesses = 10
	minSiteShare     = 0.9
	// minAmbiguousShare tells a format with two readings from a few odd requests.
	minAmbiguousShare = 0.1
	// minResolvedNames is how many hosts, each with one visitor of its own, are too many for chance.
	minResolvedNames = 20
)

// logSurvey is what the start of a log says of all of it.
type logSurvey struct {
	// site is the host that the log seems to be of, for lines that have no other.
	site string
	// ambiguous makes a line with two readings stop the import. Otherwise it is only
	// rejected, or one stranger's request could keep a log from being imported.
	ambiguous bool
}

func surveyLog(sample []byte, layout logLayout, opts *Options) (logSurvey, error) {
	if _, stateful := layout.(*w3cLayout); stateful {
		layout = &w3cLayout{}
	}
	var (
		r                 request
		total, ambiguous  int
		assets            = siteWitnesses{}
		hosts, peers, met = map[string]bool{}, map[string]bool{}, map[[2]string]bool{}
	)
	for lines := linesOf(sample); ; {
		l, err := lines.nextText()
		if err != nil {
			break
		}
		_, err = readLogLine(l.text, unwrap(l.text), layout, opts, &r)
		if errors.Is(err, errAmbiguous) {
			total, ambiguous = total+1, ambiguous+1
		} else if err == nil {
			total++
			assets.add(&r)
			if host, peer := r.parts[hostPart], r.parts[peerPart]; host != "" {
				hosts[host], peers[peer], met[[2]string{host, peer}] = true, true, true
			}
		}
	}
	survey := logSurvey{ambiguous: float64(ambiguous) >= minAmbiguousShare*float64(total)}
	_, guessed := layout.(combinedLayout)
	switch {
	case opts.Host != "":
	case len(hosts) == 0:
		survey.site = assets.site()
	case guessed && len(hosts) >= minResolvedNames && len(met) == len(hosts) && len(met) == len(peers):
		return survey, needsLogFormat("the name before each address could be the site's or the visitor's")
	}
	return survey, nil
}

// siteWitnesses works out whose log it is. A log does not say, but a site's stylesheets and
// scripts are asked for by its own pages. Images would not do, as other sites embed them.
type siteWitnesses map[string]int

func (w siteWitnesses) add(r *request) {
	_, target := r.methodAndTarget()
	if target, _, _ = strings.Cut(target, "?"); path.Ext(target) != ".css" && path.Ext(target) != ".js" {
		return
	}
	if page, err := url.Parse(r.parts[referrerPart]); err == nil && page.Host != "" {
		w[strings.TrimPrefix(strings.ToLower(page.Host), "www.")]++
	}
}

// site is "" if no host stands out.
func (w siteWitnesses) site() string {
	total := 0
	for _, count := range w {
		total += count
	}
	for host, count := range w {
		if count >= minSiteWitnesses && float64(count) >= minSiteShare*float64(total) {
			return host
		}
	}
	return ""
}
