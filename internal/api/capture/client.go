package capture

import (
	"fmt"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/store/event"
)

// The properties that say who sent an event. The store uses the address for a
// location, and then drops it.
const (
	AddressProperty   = "$ip"
	UserAgentProperty = "$raw_user_agent"
	countryProperty   = "$geoip_country_code"
)

// Proxies says what stands between visitors and the server. The zero value
// believes a proxy on this machine.
type Proxies struct {
	// Trusted are the peers whose forwarded and country headers count. Nil stands for loopback.
	Trusted Networks
	// CountryHeader is where a CDN puts the visitor's country, if one does.
	CountryHeader string
}

// Client is the browser behind a request. Any part may be unknown, and so empty.
type Client struct {
	address, userAgent, country string
}

// Client finds who sent the request.
func (p Proxies) Client(r *http.Request) Client {
	client := Client{userAgent: strings.ToValidUTF8(r.UserAgent(), "\uFFFD")}
	if p.trusts(parseAddress(r.RemoteAddr)) {
		client.country = countryOf(r.Header.Get(p.CountryHeader))
	}
	if address := p.Address(r); address.IsValid() {
		client.address = address.String()
	}
	return client
}

// Address is that of who sent the request, or the zero one.
func (p Proxies) Address(r *http.Request) netip.Addr {
	address := parseAddress(r.RemoteAddr)
	if p.trusts(address) {
		// Each proxy appends its peer. Left of the first stranger is what that stranger wrote.
		for _, hop := range slices.Backward(forwardedFor(r.Header)) {
			if hop = strings.TrimSpace(hop); hop != "" && p.trusts(address) {
				address = parseAddress(hop)
			}
		}
	}
	return address
}

func (p Proxies) trusts(address netip.Addr) bool {
	return p.Trusted == nil && address.IsLoopback() || p.Trusted.contain(address)
}

var forwardedPeer = regexp.MustCompile(`(?i)(?:^|[;,])\s*for="?([^";,]*)`)

// forwardedFor lists the peers that proxies name, in the commonest header that the request has.
func forwardedFor(header http.Header) (hops []string) {
	for _, name := range []string{"X-Forwarded-For", "X-Real-IP"} {
		if list := strings.Join(header.Values(name), ","); list != "" {
			return strings.Split(list, ",")
		}
	}
	for _, match := range forwardedPeer.FindAllStringSubmatch(strings.Join(header.Values("Forwarded"), ","), -1) {
		hops = append(hops, match[1])
	}
	return hops
}

// Describe adds what the request says of the client to an event that does not say it itself.
func (c Client) Describe(properties *event.Properties) {
	fill := func(name, text string) {
		if text != "" && properties.Get(name).Text() == "" {
			properties.SetText(name, text)
		}
	}
	if properties.Get(AddressProperty).Text() == "" && !properties.Get("$geoip_disable").IsTrue() {
		fill(countryProperty, c.country)
	}
	fill(AddressProperty, c.address)
	fill(UserAgentProperty, c.userAgent)
}

// parseAddress gives the zero address for text that is none. Some proxies add a port.
func parseAddress(text string) netip.Addr {
	address, err := netip.ParseAddr(strings.Trim(text, "[]"))
	if err != nil {
		withPort, _ := netip.ParseAddrPort(text)
		address = withPort.Addr()
	}
	return address.Unmap().WithZone("")
}

// countryOf leaves out what CDNs send for an unknown country (XX, ZZ) and for Tor (T1).
func countryOf(header string) string {
	code := strings.ToUpper(header)
	if len(code) != 2 || code == "XX" || code == "ZZ" || strings.ContainsFunc(code, func(c rune) bool { return c < 'A' || c > 'Z' }) {
		return ""
	}
	return code
}

// Networks are ranges of addresses. A pointer to them is a command-line flag.
type Networks []netip.Prefix

func (n Networks) contain(address netip.Addr) bool {
	return slices.ContainsFunc(n, func(network netip.Prefix) bool { return network.Contains(address) })
}

// Set adds a comma-separated list of addresses and CIDR ranges. The word none is the empty list.
func (n *Networks) Set(list string) error {
	if list == "none" {
		*n = Networks{}
		return nil
	}
	for text := range strings.SplitSeq(list, ",") {
		text = strings.TrimSpace(text)
		network, err := netip.ParsePrefix(text)
		if address, notAlone := netip.ParseAddr(text); notAlone == nil {
			network, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			return fmt.Errorf("%q is not an address or a range such as 10.0.0.0/8", text)
		}
		*n = append(*n, network)
	}
	return nil
}

func (n Networks) String() string {
	texts := make([]string, len(n))
	for i, network := range n {
		texts[i] = network.String()
	}
	return strings.Join(texts, ",")
}

// Type names the flag's value.
func (Networks) Type() string { return "networks" }
