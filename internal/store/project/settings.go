package project

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/griddlehq/griddle/internal/model/query"
)

const (
	maxHostnames     = 100
	maxPathRules     = 50
	maxPatternBytes  = 1000
	maxRetentionDays = 36500
)

var (
	// OptionalTiers are those that have a slower tier to fall back on.
	OptionalTiers   = []string{"cache", "precompute", "rollup", "compact", "session_set", "no_join"}
	hostnamePattern = regexp.MustCompile(`^(?i)(\*\.)?[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63}){0,15}$`)
	escapePattern   = regexp.MustCompile(`(?s)\\.?`)
)

// Settings are what a project's owner can change. The zero value is the default.
type Settings struct {
	// AllowedHostnames are the sites that may send events with the capture key.
	AllowedHostnames []string `json:"allowed_hostnames" nullable:"false"`
	// PathRules are applied in order when pages are read.
	PathRules     []PathRule `json:"path_rules" nullable:"false"`
	DisabledTiers []string   `json:"disabled_tiers" nullable:"false"`
	// These are how long events and usage records are kept; 0 is for ever.
	EventRetentionDays int `json:"event_retention_days"`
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

// Validate names the first setting that cannot be stored.
func (s Settings) Validate() error {
	if len(s.AllowedHostnames) > maxHostnames {
		return query.Invalidf("allowed_hostnames", "at most %d are allowed", maxHostnames)
	}
	for i, hostname := range s.AllowedHostnames {
		if !hostnamePattern.MatchString(hostname) {
			return query.Invalidf(fmt.Sprintf("allowed_hostnames[%d]", i),
				"%q is not a hostname such as example.com or *.example.com, in ASCII with no scheme, port or path", hostname)
		}
	}
	if len(s.PathRules) > maxPathRules {
		return query.Invalidf("path_rules", "at most %d are allowed", maxPathRules)
	}
	for i, rule := range s.PathRules {
		if err := rule.validate(fmt.Sprintf("path_rules[%d]", i)); err != nil {
			return err
		}
	}
	for i, tier := range s.DisabledTiers {
		if !slices.Contains(OptionalTiers, tier) {
			return query.Invalidf(fmt.Sprintf("disabled_tiers[%d]", i), "%q is not one of %s", tier, strings.Join(OptionalTiers, ", "))
		}
	}
	return cmp.Or(validateRetention("event_retention_days", s.EventRetentionDays), validateRetention("usage_retention_days", s.UsageRetentionDays))
}

func validateRetention(field string, days int) error {
	if days < 0 || days > maxRetentionDays {
		return query.Invalidf(field, "use 1 to %d, or 0 for no end", maxRetentionDays)
	}
	return nil
}

// RetentionCutoff is the instant before which data has had its days. It goes by
// whole UTC days, so that a part is rewritten at most once a day.
func RetentionCutoff(now time.Time, days int) time.Time {
	return now.UTC().Truncate(24*time.Hour).AddDate(0, 0, -days)
}

// validate refuses a rule that would fail every later read of pages.
func (r PathRule) validate(field string) error {
	if r.Pattern == "" || len(r.Pattern) > maxPatternBytes {
		return query.Invalidf(field+".pattern", "use 1 to %d bytes", maxPatternBytes)
	}
	pattern, err := regexp.Compile(r.Pattern)
	if err != nil {
		return query.Invalidf(field+".pattern", "%v", err)
	}
	if len(r.Replacement) > maxPatternBytes {
		return query.Invalidf(field+".replacement", "use at most %d bytes", maxPatternBytes)
	}
	for _, escape := range escapePattern.FindAllString(r.Replacement, -1) {
		group := strings.IndexByte("0123456789", escape[len(escape)-1])
		if escape != `\\` && (group < 0 || group > pattern.NumSubexp()) {
			return query.Invalidf(field+".replacement", `%s names no group of the pattern; write a backslash as \\`, escape)
		}
	}
	return nil
}
