package importer

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/griddlehq/griddle/internal/store/event"
)

var (
	addressName = regexp.MustCompile(`(?i:(^|[^a-z])ips?(v[46])?($|[^a-z])|ips?$|addr|forward|xff|remote|client|peer|proxy)|[a-z]I[Pp]`)
	versionName = regexp.MustCompile(`(?i)version|build|release|firmware|(^|[^a-z])(ver|rev|v|sdk)($|[^a-z])`)
)

// dropAddresses removes each address from the properties, at any depth and under
// any name, and reports whether there was one. The server drops only $ip.
func (m *mapper) dropAddresses(rec *record) (found bool) {
	s := scrubber{visitor: rec.text(addressProperty)}
	kept := rec.Properties[:0]
	for _, p := range rec.Properties {
		if usualNames[p.Name] == "" || isField(p.Name) {
			if clean := s.clean(p.Name, p.Value, 0); clean != p.Value && !m.isChosen(p.Name) {
				p.Value, found = clean, true
			}
		}
		if p.Value != "" {
			kept = append(kept, p)
		}
	}
	rec.Properties = kept
	return found
}

func (m *mapper) isChosen(property string) bool {
	for _, target := range m.opts.Map {
		if strings.TrimPrefix(target, "properties.") == property {
			return true
		}
	}
	return false
}

type scrubber struct{ visitor string }

// clean gives the value without its addresses, and "" if nothing is left.
func (s scrubber) clean(name string, value event.Value, depth int) event.Value {
	if value[0] == '"' {
		if s.holdsAddress(name, value.Text()) {
			return ""
		}
		return value
	}
	if value[0] != '{' && value[0] != '[' || depth > event.MaxDepth || !hasAddress(string(value), func(netip.Addr) bool { return true }) {
		return value
	}
	var members []string
	changed, isObject := false, value[0] == '{'
	for key, member := range gjson.Parse(string(value)).ForEach {
		prefix := ""
		if isObject {
			name, prefix = key.Str, key.Raw+":"
		}
		clean := s.clean(name, event.Value(member.Raw), depth+1)
		if changed = changed || string(clean) != member.Raw; clean != "" {
			members = append(members, prefix+string(clean))
		}
	}
	if !changed {
		return value
	}
	return value[:1] + event.Value(strings.Join(members, ",")) + value[len(value)-1:]
}

// holdsAddress must tell an address from a version or a section's number, such as 4.1.0.2.
func (s scrubber) holdsAddress(name, text string) bool {
	return hasAddress(text, func(address netip.Addr) bool {
		const largestSection = 31
		switch {
		case address.String() == s.visitor:
			return true
		case versionName.MatchString(name):
			return false
		case addressName.MatchString(name):
			return !strings.Contains(text, "/"+address.String()) // Chrome/120.0.0.0
		}
		return isAddress(text) && !strings.HasPrefix(text, "/") && slices.Max(address.AsSlice()) > largestSection
	})
}

// hasAddress reports whether any address in text passes a test.
func hasAddress(text string, test func(netip.Addr) bool) bool {
	if strings.Count(text, ".") < 3 && strings.Count(text, ":") < 2 {
		return false
	}
	for word := range strings.FieldsFuncSeq(text, func(c rune) bool {
		return c != '.' && c != ':' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z')
	}) {
		if len(word) < len("1.1.1.1") || strings.Count(word, ".") < 3 && !strings.Contains(word, "::") && strings.Count(word, ":") < 7 {
			continue
		}
		if address, err := netip.ParseAddr(withoutPort(strings.TrimSuffix(word, "."))); err == nil && test(address) {
			return true
		}
	}
	return false
}
