package plausible

import (
	"net/http"
	"strings"

	"github.com/griddlehq/griddle/internal/api/capture"
	"github.com/griddlehq/griddle/internal/store/project"
)

// projectOf finds the project that a domain stands for. The protocol has no key,
// so a project must have asked for such events, by listing allowed hostnames.
//
// The domain is a capture key, else a project's name, else a hostname that a
// project allows. Names come first because only the admin gives them out, whereas
// any project can list another's hostname.
func (s service) projectOf(domain string) (project.Project, error) {
	if caller, err := s.Projects.Authenticate(domain); err == nil && caller.Kind == project.CaptureKey {
		return caller.Project, nil
	}
	if named, exists := s.Projects.Get(strings.ToLower(domain)); exists {
		if !isOpen(named) {
			return project.Project{}, unknownDomain(domain)
		}
		return named, nil
	}
	// Plausible's domains go without the www of their sites.
	first, found := s.Projects.FirstToAllow(domain, "www."+domain)
	if !found {
		return project.Project{}, unknownDomain(domain)
	}
	return first, nil
}

func isOpen(p project.Project) bool { return len(p.Settings.AllowedHostnames) > 0 }

// unknownDomain does not say whether a project of that name exists.
func unknownDomain(domain string) error {
	return capture.Refuse(http.StatusForbidden,
		"no project takes events for the domain %.255q; add it to a project's allowed_hostnames, or send the capture key as the domain", domain)
}
