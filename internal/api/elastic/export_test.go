package elastic

import "strings"

// Operations lists each method and path that is served, as "GET /{index}".
func (h *Handler) Operations() (all []string) {
	for _, p := range h.router {
		for _, method := range p.methods {
			all = append(all, method+" /"+strings.Join(p.segments, "/"))
		}
	}
	return all
}
