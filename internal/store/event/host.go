package event

import (
	"iter"
	"net"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// longestHostname is the limit of DNS.
const longestHostname = 253

// sharedDomains give each customer a subdomain, and are missing from the public suffix list.
var sharedDomains = strings.Fields(`
	substack.com medium.com tumblr.com wordpress.com ghost.io squarespace.com weebly.com hashnode.dev
	beehiiv.com bandcamp.com itch.io neocities.org livejournal.com gumroad.com`)

// hostname is a host in lower case, without its port or a final dot.
func hostname(host string) string {
	if strings.Contains(host, ":") {
		if name, _, err := net.SplitHostPort(host); err == nil {
			host = name
		}
	}
	return strings.ToLower(strings.TrimSuffix(host, "."))
}

// registrable is the part of a host that has one owner, such as example.co.uk.
func registrable(host string) string {
	name := hostname(host)
	if name == "" || isAddress(name) {
		return name
	}
	domain, err := publicsuffix.EffectiveTLDPlusOne(name)
	if err != nil {
		return name
	}
	if domain != name && slices.Contains(sharedDomains, domain) {
		customer := strings.TrimSuffix(name[:len(name)-len(domain)], ".")
		return strings.TrimPrefix(name[strings.LastIndexByte(customer, '.')+1:], "www.")
	}
	return domain
}

func isAddress(name string) bool {
	// No domain ends in a digit, and a parse that fails allocates.
	if last := name[len(name)-1]; last < '0' || last > '9' {
		return false
	}
	_, err := netip.ParseAddr(name)
	return err == nil
}

func sameSite(a, b string) bool {
	return a != "" && b != "" && (a == b || registrable(a) == registrable(b))
}

// OwnHosts reports whether a project lists a hostname as one of its own.
type OwnHosts func(projectID uint64, hostname string) bool

// ownSite knows the hosts of one project. The zero one lists none.
type ownSite struct {
	projectID uint64
	lists     OwnHosts
}

// has reports whether a host belongs with that of the page.
func (o ownSite) has(host, pageHost string) bool {
	return sameSite(host, pageHost) || host != "" && o.lists != nil && o.lists(o.projectID, hostname(host))
}

func sameHost(a, b string) bool {
	return a != "" && strings.EqualFold(strings.TrimPrefix(a, "www."), strings.TrimPrefix(b, "www."))
}

// isDomainName tells news.example.com from a word with dots, such as digest.2026.03.
func isDomainName(text string) bool {
	if !strings.Contains(text, ".") || strings.ContainsAny(text, " /") {
		return false
	}
	suffix, isICANN := publicsuffix.PublicSuffix(text)
	return isICANN || strings.Contains(suffix, ".") || strings.HasPrefix(text, "www.")
}

// domainsOf gives a hostname and each domain above it, short of the top level.
func domainsOf(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for domain := name; len(name) <= longestHostname; {
			_, above, dotted := strings.Cut(domain, ".")
			if !dotted || !yield(domain) {
				return
			}
			domain = above
		}
	}
}

func backwards(name string) string {
	labels := strings.Split(name, ".")
	slices.Reverse(labels)
	return strings.Join(labels, ".")
}
