package project

import (
	"slices"
	"strings"
)

// Settings are what a project's owner can change. The zero value is the default.
type Settings struct {
	// AllowedHostnames are the sites that may send events with the capture key.
	AllowedHostnames []string `json:"allowed_hostnames"`
	// PathRules are applied in order when pages are read.
	PathRules     []PathRule `json:"path_rules"`
	DisabledTiers []string   `json:"disabled_tiers"`
	// UsageRetentionDays is how long usage records are kept; 0 is for ever.
	UsageRetentionDays int `json:"usage_retention_days"`
}

// PathRule rewrites every match of an RE2 pattern in a page's path.
type PathRule struct {
	Pattern     string `json:"pattern" doc:"An RE2 regular expression."`
	Replacement string `json:"replacement" doc:"What each match becomes; \\1 is its first group."`
}

// AllowsHost reports whether events from the hostname (with no port) are wanted.
// An empty list allows all. "*.example.com" allows every subdomain, at any
// depth, but not example.com itself.
func (s Settings) AllowsHost(hostname string) bool {
	hostname = strings.TrimSuffix(strings.ToLower(hostname), ".")
	return len(s.AllowedHostnames) == 0 || slices.ContainsFunc(s.AllowedHostnames, func(allowed string) bool {
		allowed = strings.ToLower(allowed)
		if suffix, wildcard := strings.CutPrefix(allowed, "*"); wildcard {
			return strings.HasSuffix(hostname, suffix)
		}
		return hostname == allowed
	})
}

// Disables reports whether the project has switched off the tier of that name.
func (s Settings) Disables(tier string) bool { return slices.Contains(s.DisabledTiers, tier) }
