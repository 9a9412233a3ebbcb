package importer

import (
	"cmp"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/griddlehq/griddle/internal/store/event"
)

// Structured logs keep a request's parts in objects. Those of HTTP hold nothing else that is of use.
var (
	httpObjects    = []string{"request", "req", "response", "res", "http", "httprequest", "headers", "url", "useragent"}
	requestObjects = slices.Concat(httpObjects, []string{"client", "source", "context"})
)

var httpMethods = []string{
	http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodOptions,
}

// readRequest finds any row's address. A row that has no event name and records
// a request, as a JSON log's do, is then a view by the rule for access logs.
func (r *row) readRequest() error {
	if r.named("level") != "" && r.named("msg") != "" && isCaddyDiagnostic(r.named("logger")) {
		return skip("not a request")
	}
	unnamed := r.text(eventField) == ""
	req := r.gather(unnamed)
	// In a program's log, the name is the logger's.
	byLogger := !unnamed && r.fields[r.winner(eventField)].folded == "name" && r.named("level") != "" && r.named("msg") != ""
	r.isRequest = (unnamed || byLogger) && req.isComplete()
	if host := r.named("host"); r.isRequest && isIP(host) && req.parts[peerPart] == "" {
		req.parts[peerPart] = host // Apache's "host" is the client.
	}
	if r.named("csuristem") != "" {
		decodeW3C(req)
		if stamp := r.text(timestampField); timeOfDay.MatchString(stamp) {
			r.replace(timestampField, stamp+" UTC")
		}
	}
	r.setAddress(req)
	if r.isRequest {
		return r.setView(req)
	}
	if unnamed && r.text(urlProperty)+r.text(pathProperty) == "" && r.named("level") != "" {
		return skip("not a request")
	}
	return nil
}

// isCaddyDiagnostic knows the loggers that quote a request which the access log has too, or which was for no site.
func isCaddyDiagnostic(logger string) bool {
	return logger == "admin.api" || logger == "http.log" ||
		strings.HasPrefix(logger, "http.handlers.") || strings.HasPrefix(logger, "http.log.error") || strings.HasPrefix(logger, "tls.")
}

// gather collects what the row's fields say of a request.
func (r *row) gather(withProperties bool) *request {
	req := &r.request
	*req = request{}
	for _, f := range r.fields {
		text, scalar := f.asText()
		switch {
		case f.chosen():
			req.set(role{partOfTarget[f.target], -1}, text)
			if !f.known {
				req.set(roleOf(fold(f.target)), text)
			}
		case f.target == propertiesField && withProperties, strings.HasPrefix(text, "{") && slices.Contains(requestObjects, f.folded):
			r.gatherObject(req, f.folded, gjson.Parse(text), 0)
		case f.target == addressProperty && scalar && !isAddress(text):
			req.set(f.role, text) // It may be a name, or a hash.
		case f.role.part == hostPart && isIP(text):
			req.set(role{hostPart, len(roles)}, text) // Any name is better.
		case f.role.part != noPart:
			setChecked(req, f.role, text)
		case scalar && f.known:
			req.set(role{partOfTarget[f.target], len(roles)}, text)
		}
	}
	return req
}

var partOfTarget = map[string]part{
	addressProperty: peerPart, urlProperty: targetPart, pathProperty: targetPart,
	hostProperty: hostPart, referrerProperty: referrerPart, agentProperty: agentPart,
}

func (r *row) gatherObject(req *request, name string, object gjson.Result, depth int) {
	const deepest = 3
	for key, value := range object.ForEach {
		member := r.column(key.Str)
		if value.IsObject() {
			if depth < deepest && slices.Contains(requestObjects, member.folded) {
				r.gatherObject(req, member.folded, value, depth+1)
			}
			continue
		}
		as := cmp.Or(roles[name+member.folded], member.role)
		// A response has headers of its own, and a row that has a time at the top needs no other.
		if as.part == statusPart || name != "response" && name != "res" && as.part != timePart {
			setChecked(req, as, event.Value(value.Raw).Text())
		}
	}
}

// setChecked sets a part whose name alone is weak evidence.
func setChecked(req *request, as role, text string) {
	if strings.HasPrefix(text, `[`) && gjson.Valid(text) { // the values of a header
		var values []string
		for _, value := range gjson.Parse(text).ForEach {
			values = append(values, value.Str)
		}
		text = strings.Join(values, ", ")
	}
	switch {
	case strings.HasPrefix(text, "{"):
	case as.part.isAddress() && !slices.ContainsFunc(hopsOf(text), isIP):
	case as.part == peerPart && proxies{}.rightmostPublic(hopsOf(text)) != "":
		req.set(as, text)
		req.set(role{realIPPart, len(roles) + as.rank}, text) // A stronger name may hold the proxy's.
	case as.part == statusPart:
		req.set(as, statusCode.FindStringSubmatch(text)[1])
	default:
		req.set(as, text)
	}
}

// statusCode matches any text, and finds the code in 404, 404.0 and 404 Not Found.
var statusCode = regexp.MustCompile(`^(?: *(\d{3}|0|-)(?:\.0+| +\pL.*)? *$)?`)

// isComplete tells a request from a row that only has a URL.
func (r *request) isComplete() bool {
	method, target := r.methodAndTarget()
	status, _ := strconv.Atoi(r.parts[statusPart])
	if r.ranks[statusPart] >= roles["response"].rank {
		status = 0 // A code may be of anything.
	}
	return target != "" && (status > 0 || slices.Contains(httpMethods, method)) || status >= http.StatusBadRequest && r.parts[peerPart] != ""
}

// setAddress leaves the row one address, the visitor's, which the server does not store.
func (r *row) setAddress(req *request) {
	for _, target := range []string{distinctIDField, deviceProperty} {
		if at := r.winner(target); at >= 0 && !r.fields[at].chosen() && isIP(r.fields[at].value()) {
			user := r.fields[at]
			req.parts[peerPart] = cmp.Or(req.parts[peerPart], user.value())
			r.drop(func(f field) bool { return f.column == user.column })
		}
	}
	var address string
	address, r.viaCDN = proxies(r.opts.TrustedProxies).visitor(req)
	if address != "" && address != r.text(addressProperty) {
		r.drop(func(f field) bool { return f.target == addressProperty })
		r.set(addressProperty, address)
	}
}

// Traefik logs each header under a key of its own.
var traefikHeader = regexp.MustCompile(`^(?:request|origin|downstream)_`)

func (r *row) setView(req *request) error {
	r.producer = "requests"
	target, err := req.view()
	if err != nil {
		return err
	}
	if r.text(timestampField)+r.text(dateField) == "" {
		if req.parts[timePart] == "" {
			return badRecord{errors.New("the request has no time: pass --map KEY=timestamp")}
		}
		r.set(timestampField, req.parts[timePart])
	}
	host := cmp.Or(r.opts.Host, req.parts[hostPart], r.text(hostProperty))
	if isIP(host) && host == req.parts[peerPart] {
		host = ""
	}
	byTraefik := r.named("downstreamstatus") != ""
	r.drop(func(f field) bool {
		switch p := cmp.Or(partOfTarget[f.target], f.role.part); {
		case f.chosen():
			return p != peerPart && partOfTarget[f.target] != noPart
		case p != noPart:
			return p != methodPart && p != statusPart && p != timePart && f.target != addressProperty
		}
		// Headers hold cookies and credentials.
		return slices.Contains(httpObjects, f.folded) || byTraefik && traefikHeader.MatchString(f.name) ||
			strings.Contains(f.folded, "headers") || strings.Contains(f.folded, "cookie") || strings.Contains(f.folded, "authorization")
	})
	r.set(eventField, event.Pageview)
	r.set(urlProperty, withoutDefaultPort(absoluteURL(host, target)))
	r.set(referrerProperty, req.parts[referrerPart])
	r.set(agentProperty, req.parts[agentPart])
	return nil
}
