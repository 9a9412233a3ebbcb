package importer

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// What a column can be mapped to, other than a property.
const (
	idField         = "id"
	eventField      = "event"
	timestampField  = "timestamp"
	dateField       = "date" // alone, or the day of a timestamp that holds only a time of day
	distinctIDField = "distinct_id"
	sessionIDField  = "session_id"
	propertiesField = "properties"
	dropped         = "-"
)

const (
	urlProperty      = "$current_url"
	pathProperty     = "$pathname"
	hostProperty     = "$host"
	referrerProperty = "$referrer"
	agentProperty    = "$raw_user_agent"
	addressProperty  = "$ip"
	deviceProperty   = "$device_id"
	screenProperty   = "$screen_name"
	countryProperty  = "$geoip_country_code"
)

// usualNames lists, for each target, the folded names that stand for it. Of
// several that a row fills, the earliest wins and the rest become properties.
var usualNames = map[string]string{
	idField:         "eventid uuid eventuuid messageid insertid id",
	eventField:      "event eventname eventtype action name",
	timestampField:  "timestamp eventtimestamp eventtime datetime time ts occurredat createdat timeiso8601 timelocal",
	dateField:       "date eventdate day",
	distinctIDField: "distinctid userid visitorid user visitor uid clientid userpseudoid customerid",
	sessionIDField:  "sessionid session visitid",
	propertiesField: "properties eventproperties props",

	urlProperty:         "currenturl url pageurl pagelocation href page requesturi uri",
	pathProperty:        "pathname path pagepath urlpath",
	hostProperty:        "host hostname",
	referrerProperty:    "referrer referer referrerurl pagereferrer httpreferer",
	agentProperty:       "rawuseragent useragent httpuseragent ua",
	addressProperty:     "ip ipaddress clientip remoteaddr remoteip xforwardedfor httpxforwardedfor",
	deviceProperty:      "deviceid anonymousid",
	countryProperty:     "countrycode country",
	"$geoip_city_name":  "city",
	"$browser":          "browser",
	"$os":               "os operatingsystem",
	"$device_type":      "devicetype device",
	"$browser_language": "browserlanguage language",
	screenProperty:      "screenname",
	"$elements_chain":   "elementschain",
	"utm_source":        "utmsource",
	"utm_medium":        "utmmedium",
	"utm_campaign":      "utmcampaign",
	"utm_term":          "utmterm",
	"utm_content":       "utmcontent",
}

// column is what a column's name, or a JSON key, says about its values.
type column struct {
	name    string
	target  string // a field, or the name of a property
	known   bool   // the target has a meaning, and takes text
	rank    int    // the lowest wins its target; 0 if the user chose it
	postHog postHogRole
	folded  string
	role    role // what it would be of a request
}

func (c *column) isIdentifier() bool {
	return c.known && slices.Contains([]string{idField, distinctIDField, sessionIDField, deviceProperty}, c.target)
}

var usualColumns = func() map[string]column {
	byName := map[string]column{}
	for target, names := range usualNames {
		for i, name := range strings.Fields(names) {
			byName[name] = column{target: target, known: true, rank: i + 2}
		}
	}
	return byName
}()

// fold makes "User ID", "user_id" and "userId" one name.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// maxCachedNames bounds the cache, since JSON keys have no end.
const maxCachedNames = 10_000

func (m *mapper) column(name string) *column {
	c, cached := m.columns[name]
	if !cached {
		name = strings.Clone(name) // or the cache would keep the whole line
		c = m.classify(name)
		c.folded = fold(strings.TrimPrefix(name, "*."))
		if c.role = roleOf(fold(c.name)); len(m.columns) < maxCachedNames {
			m.columns[name] = c
		}
	}
	return c
}

func (m *mapper) classify(name string) *column {
	// PostHog's CSV export flattens to *.event and *.properties.$browser.
	plain := strings.TrimPrefix(name, "*.")
	c := &column{name: plain, target: plain, rank: 1, postHog: postHogRoleOf(name)}
	for _, from := range slices.Sorted(maps.Keys(m.opts.Map)) {
		if fold(from) == fold(name) {
			c.target, c.rank, c.postHog = m.opts.Map[from], 0, ordinary
			// url means $current_url, but name means the property and not the event.
			if usual, ok := usualColumns[fold(c.target)]; ok && (!isField(usual.target) || fold(usual.target) == fold(c.target)) {
				c.target = usual.target
			}
			if property, ok := strings.CutPrefix(m.opts.Map[from], "properties."); ok {
				return c.asProperty(property)
			}
			c.known = usualNames[c.target] != ""
			return c
		}
	}
	if property, ok := strings.CutPrefix(plain, "properties."); ok {
		return c.asProperty(property)
	}
	usual, ok := usualColumns[fold(plain)]
	// $time and $insert_id are properties of PostHog's own, whatever they resemble.
	if ok && (!strings.HasPrefix(plain, "$") || usual.target == plain || usual.target == sessionIDField) {
		c.target, c.known, c.rank = usual.target, true, usual.rank
		if usual.target == plain {
			c.rank = 1
		}
	}
	return c
}

func (c *column) asProperty(name string) *column {
	c.name, c.target, c.known = name, name, usualNames[name] != "" && !isField(name)
	return c
}

func isField(target string) bool {
	return slices.Contains([]string{idField, eventField, timestampField, dateField, distinctIDField, sessionIDField, propertiesField}, target)
}

// table classifies the columns of a CSV or Parquet file, and refuses a file
// none of whose rows could be an event.
func (m *mapper) table(names []string) ([]*column, error) {
	m.tabular = true
	columns := make([]*column, len(names))
	targets, seen, folded := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for i, name := range names {
		if name == "" {
			name = fmt.Sprintf("column_%d", i+1)
		}
		if seen[name] {
			return nil, fmt.Errorf("two columns are named %s: rename one", quote(name))
		}
		columns[i], seen[name], folded[fold(name)] = m.column(name), true, true
		if columns[i].known {
			targets[columns[i].target] = true
		} else {
			targets[columns[i].standsIn()] = true
		}
	}
	if !slices.ContainsFunc(columns, func(c *column) bool { return c.role.part == statusPart }) {
		delete(targets, requestTime)
	}
	if slices.ContainsFunc(columns, func(c *column) bool { return c.target == screenProperty && c.rank == 0 }) {
		targets[eventField] = true // Segment's table of screens
	}
	listed := quote(strings.Join(names, ", "))
	for _, from := range slices.Sorted(maps.Keys(m.opts.Map)) {
		if !folded[fold(from)] {
			return nil, fmt.Errorf("--map names %s, which is not among the columns %s", quote(from), listed)
		}
	}
	if !targets[distinctIDField] && !targets[deviceProperty] && !targets[addressProperty] {
		if err := checkNotTotals(names); err != nil {
			return nil, err
		}
	}
	for _, needed := range [][]string{
		{timestampField, dateField, requestTime},
		{distinctIDField, deviceProperty, addressProperty, requestObject},
		{eventField, urlProperty, pathProperty, requestObject},
	} {
		if !slices.ContainsFunc(needed, func(target string) bool { return targets[target] }) {
			return nil, fmt.Errorf("no column among %s is the %s: pass --map COLUMN=%[2]s", listed, needed[0])
		}
	}
	return columns, nil
}

// These stand for a column that may hold all of a request, and for one that is the time only of a request.
const (
	requestObject = "request"
	requestTime   = "request time"
)

// standsIn is the target that a column with no usual name gives once its row is interpreted, or "".
func (c *column) standsIn() string {
	switch p := c.role.part; {
	case c.rank == 0:
		return ""
	case c.folded == "request" || c.folded == "httprequest":
		return requestObject
	case p.isAddress() && c.folded != "client" && c.folded != "remote":
		return addressProperty
	case p == timePart:
		return requestTime
	case p == requestLinePart, p == targetPart && c.folded != "target":
		return urlProperty
	}
	return ""
}
