package event

import (
	"cmp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // A visitor's zone must read the same on a host without zone files.

	"github.com/maypok86/otter/v2"
	names "github.com/medama-io/go-useragent/agents"

	"github.com/griddlehq/griddle/internal/base/memo"
)

func (e *enricher) describeDevice(r *row) {
	s := &e.sent
	client := e.agents.describe(r.text[colUserAgent])
	r.isBot = client.isBot
	r.text[colBrowser] = cmp.Or(r.text[colBrowser], client.browser)
	r.text[colOS] = cmp.Or(r.text[colOS], osOfApp(s.text(sentOSName)), client.os)
	r.text[colDevice] = cmp.Or(r.text[colDevice], client.device)
	r.text[colViewport] = viewportOf(s.value(sentViewportWidth), s.value(sentViewportHeight))
	r.text[colLanguage] = languageOf(cmp.Or(s.text(sentLanguage), s.text(sentLocale)))
	r.text[colTimezone] = e.timezoneOf(r.millis)
}

func viewportOf(sentWidth, sentHeight Value) string {
	const widest = 100_000
	width, _ := sentWidth.Float()
	height, _ := sentHeight.Float()
	if min(width, height) < 1 || max(width, height) > widest {
		return ""
	}
	text := strconv.AppendInt(make([]byte, 0, 16), int64(width), 10)
	return string(strconv.AppendInt(append(text, 'x'), int64(height), 10))
}

// osOfApp turns the name that a device's SDK gives its system into the one that a browser's does.
func osOfApp(name string) string {
	switch name {
	case "iPadOS", "iPhone OS":
		return "iOS"
	case "macOS":
		return osNames[names.OSMacOS]
	default:
		return name
	}
}

// renamedLanguages have codes that were withdrawn, which Android still gives.
var renamedLanguages = map[string]string{"iw": "he", "in": "id", "ji": "yi"}

func languageOf(locale string) string {
	if end := strings.IndexAny(locale, "-_@."); end >= 0 {
		locale = locale[:end]
	}
	language := strings.ToLower(locale)
	return cmp.Or(renamedLanguages[language], language)
}

// timezoneOf is the visitor's hours ahead of UTC, such as "-5" or "5.5".
func (e *enricher) timezoneOf(millis int64) string {
	minutesBehind, known := e.sent.value(sentTimezoneOffset).Float()
	if !known {
		zone := e.zones.named(e.sent.text(sentTimezone))
		if zone == nil {
			return ""
		}
		_, secondsAhead := time.UnixMilli(millis).In(zone).Zone()
		minutesBehind = float64(-secondsAhead / 60)
	}
	const mostMinutes = 24 * 60
	switch {
	case minutesBehind < -mostMinutes || minutesBehind > mostMinutes:
		return ""
	case int(minutesBehind)%60 == 0:
		return strconv.Itoa(-int(minutesBehind) / 60)
	default:
		return strconv.FormatFloat(-minutesBehind/60, 'g', 4, 64)
	}
}

// zones remembers zones by name, and which names are none.
type zones struct {
	cache memo.Cache[string, *time.Location]
}

func newZones() *zones {
	return &zones{otter.Must(&otter.Options[string, *time.Location]{MaximumSize: 2000})}
}

func (z *zones) named(name string) *time.Location {
	const longestName = 64
	if name == "" || name == "Local" || len(name) > longestName {
		return nil
	}
	zone, cached := z.cache.GetIfPresent(name)
	if !cached {
		zone, _ = time.LoadLocation(name) // An unknown zone is an unset one.
		z.cache.Set(strings.Clone(name), zone)
	}
	return zone
}
