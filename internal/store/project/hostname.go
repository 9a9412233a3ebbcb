package project

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// stampHostnames gives each allowed hostname that is new since before its place in the order of all listings.
func (r *record) stampHostnames(before []string, place uint64) {
	listed := map[string]uint64{}
	for _, hostname := range r.Project.Settings.AllowedHostnames {
		known := slices.ContainsFunc(before, func(old string) bool { return strings.EqualFold(old, hostname) })
		if hostname = strings.ToLower(hostname); known {
			listed[hostname] = r.Listed[hostname]
		} else {
			listed[hostname] = place
		}
	}
	r.Listed = listed
}

// FirstToAllow finds the project that has listed one of the hostnames for longest.
// Any project can list any hostname, and a later listing must take nothing from an earlier one.
func (s *Store) FirstToAllow(hostnames ...string) (first Project, found bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var earliest uint64
	for _, r := range s.byID {
		for _, allowed := range r.Project.Settings.AllowedHostnames {
			allowed = strings.ToLower(allowed)
			if !slices.ContainsFunc(hostnames, Settings{AllowedHostnames: []string{allowed}}.AllowsHost) || spansOwners(allowed) {
				continue
			}
			if place := r.Listed[allowed]; !found || cmp.Or(cmp.Compare(place, earliest), cmp.Compare(r.Project.ID, first.ID)) < 0 {
				first, earliest, found = r.Project, place, true
			}
		}
	}
	return first, found
}

// spansOwners reports whether a pattern, such as *.com, covers sites that anyone can register.
func spansOwners(allowed string) bool {
	parent, wildcard := strings.CutPrefix(allowed, "*.")
	suffix, _ := publicsuffix.PublicSuffix("any." + parent)
	return wildcard && len(suffix) >= len(parent)
}

// ListsHost reports whether the project's allowed_hostnames name a hostname. An empty list names none.
func (s *Store) ListsHost(id uint64, hostname string) bool {
	p, _ := s.ByID(id)
	return len(p.Settings.AllowedHostnames) > 0 && p.Settings.AllowsHost(hostname)
}
