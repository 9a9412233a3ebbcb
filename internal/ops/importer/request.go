package importer

import (
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
)

// part is one thing that a log says of a request.
type part int

const (
	noPart part = iota
	peerPart
	forwardedPart // X-Forwarded-For, to which each proxy adds its peer
	realIPPart    // one address, set by the nearest proxy
	cdnPart       // one address, set by a CDN
	timePart
	requestLinePart
	methodPart
	targetPart
	queryPart
	hostPart
	statusPart
	referrerPart
	agentPart
	partCount
)

// partNames lists the folded names of each part, the strongest first. They serve for
// nginx's variables, W3C fields, columns and JSON keys alike.
var partNames = [partCount]string{
	peerPart: "ip ipaddress clientip remoteaddr remoteip remoteaddress cip clienthost clientaddr clientaddress ipaddr sourceip srcip " +
		"sourceaddress userip useripaddress visitorip remotehost downstreamremoteaddress peeraddr peeraddress remote client",
	forwardedPart:   "xforwardedfor xoriginalforwardedfor proxyaddxforwardedfor forwardedfor xff xforwardfor fwd forwarded originalip",
	realIPPart:      "xrealip realip xclientip proxyprotocoladdr xenvoyexternaladdress",
	cdnPart:         "cfconnectingip trueclientip fastlyclientip flyclientip xazureclientip",
	timePart:        "timeiso8601 msec timelocal startutc edgestarttimestamp starttime timestampms originaltimestamp",
	requestLinePart: "request requestline",
	methodPart:      "method verb",
	targetPart:      "requesturi originalurl urloriginal urlfull url requestpath uri documenturi uristem target path urlpath",
	queryPart:       "args querystring uriquery urlquery query",
	hostPart:        "xhostheader requesthost host authority urldomain vhost virtualhost servername",
	statusPart:      "status statuscode scstatus downstreamstatus edgeresponsestatus responsestatus responsestatuscode responsecode resstatuscode elbstatuscode response code",
	referrerPart:    "referer referrer",
	agentPart:       "useragent useragentoriginal ua agent",
}

// role is the part that a name stands for. Of several names, that of the lowest rank wins.
type role struct {
	part part
	rank int
}

var roles = func() map[string]role {
	byName := map[string]role{}
	for p, names := range partNames {
		for rank, name := range strings.Fields(names) {
			byName[name] = role{part(p), rank}
		}
	}
	return byName
}()

// qualifiers may stand before a part's name, as in http_user_agent, cs(Referer) and request.headers.Host.
var qualifiers = []string{"http", "request", "req", "headers", "header", "context", "client", "cs"}

func roleOf(folded string) role {
	for {
		if r, known := roles[folded]; known {
			return r
		}
		at := slices.IndexFunc(qualifiers, func(qualifier string) bool { return strings.HasPrefix(folded, qualifier) })
		if at < 0 {
			return role{}
		}
		folded = folded[len(qualifiers[at]):]
	}
}

func (p part) isAddress() bool { return p >= peerPart && p <= cdnPart }

// request is what one record of a log says, whatever its format.
type request struct {
	parts [partCount]string
	ranks [partCount]int
}

// set ignores a dash, which is no value, but for the status, where it says that no answer was sent.
func (r *request) set(as role, text string) {
	if as.part == noPart || text == "" || text == "-" && as.part != statusPart || text == "_" && as.part == hostPart {
		return
	}
	if r.parts[as.part] == "" || as.rank < r.ranks[as.part] {
		r.parts[as.part], r.ranks[as.part] = text, as.rank
	}
}

// methodAndTarget prefers the request line, as a logged path may have been rewritten.
func (r *request) methodAndTarget() (method, target string) {
	method, target = r.parts[methodPart], r.parts[targetPart]
	if line := r.parts[requestLinePart]; strings.HasPrefix(line, "/") {
		target = line
	} else if verb, rest, spaced := strings.Cut(line, " "); spaced || line != "" && target == "" {
		if end := strings.LastIndex(rest, " HTTP/"); end >= 0 {
			rest = rest[:end]
		}
		return verb, rest
	}
	if query := strings.TrimPrefix(r.parts[queryPart], "?"); query != "" && target != "" && !strings.Contains(target, "?") {
		target += "?" + query
	}
	return method, target
}

var pageExtensions = []string{"", ".html", ".htm", ".xhtml", ".php", ".asp", ".aspx", ".jsp"}

// view returns the page that was viewed, or else the reason why the request is no view.
// A method or a status that is not logged does not count against it.
func (r *request) view() (target string, err error) {
	method, target := r.methodAndTarget()
	status, _ := strconv.Atoi(r.parts[statusPart])
	switch {
	case method != http.MethodGet && (method != "" || target == ""):
		return "", skip("not a GET")
	case status/100 != 2 && status != http.StatusNotModified && r.parts[statusPart] != "":
		return "", skip("not answered 2xx or 304")
	case !isPage(target):
		return "", skip("not a page")
	}
	return target, nil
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

// withoutDefaultPort spells a URL as a browser does. A load balancer always logs the port.
func withoutDefaultPort(url string) string {
	scheme, rest, absolute := strings.Cut(url, "://")
	end := strings.IndexByte(rest, '/')
	if !absolute || end < 0 || strings.Contains(scheme, "/") {
		return url
	}
	if host := strings.TrimSuffix(strings.TrimSuffix(rest[:end], ":443"), ":80"); len(host) < end {
		return scheme + "://" + host + rest[end:]
	}
	return url
}
