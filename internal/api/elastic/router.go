package elastic

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/api/elastic/eserr"
	"github.com/griddlehq/griddle/internal/api/elastic/rest"
)

// router finds routes. ServeMux cannot, as it takes /{index}/_doc/{id} and /_cat/indices/{index} for a conflict.
type router []pattern

type pattern struct {
	segments []string
	methods  []string
	route    *rest.Route
}

func newRouter(routes []rest.Route) (r router) {
	for _, route := range routes {
		for path := range strings.FieldsSeq(route.Paths) {
			r = append(r, pattern{split(path), strings.Fields(route.Methods), &route})
		}
	}
	return r
}

func split(path string) []string {
	return strings.FieldsFunc(path, func(char rune) bool { return char == '/' })
}

func relativePath(r *http.Request) string {
	return "/" + strings.TrimPrefix(strings.TrimPrefix(r.URL.EscapedPath(), Prefix), "/")
}

// find also gives the request the segments that the route names.
func (patterns router) find(r *http.Request, request *rest.Request) (*rest.Route, error) {
	segments := split(relativePath(r))
	for i, segment := range segments {
		segments[i], _ = url.PathUnescape(segment) // EscapedPath is always valid.
	}
	var allowed []string
	for _, p := range patterns {
		if values, fits := p.match(segments); fits {
			if slices.Contains(p.methods, r.Method) {
				request.Path = values
				return p.route, nil
			}
			allowed = append(allowed, p.methods...)
		}
	}
	if len(allowed) == 0 {
		return nil, eserr.Unsupported("[%s %.300s]", r.Method, relativePath(r))
	}
	request.ReplyHeader.Set("Allow", strings.Join(allowed, ", "))
	return nil, eserr.New(http.StatusMethodNotAllowed, "illegal_argument_exception",
		"incorrect HTTP method for uri [%.300s] and method [%s], allowed: %v", relativePath(r), r.Method, allowed)
}

func (p pattern) match(segments []string) (values map[string]string, fits bool) {
	if len(segments) != len(p.segments) {
		return nil, false
	}
	for i, segment := range segments {
		name, variable := strings.CutPrefix(p.segments[i], "{")
		switch {
		case !variable && segment == name:
		case !variable, name == "index}" && segment[0] == '_' && segment != "_all":
			return nil, false
		case values == nil:
			values = map[string]string{}
			fallthrough
		default:
			values[strings.TrimSuffix(name, "}")] = segment
		}
	}
	return values, true
}
