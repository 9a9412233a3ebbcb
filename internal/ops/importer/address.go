package importer

import (
	"cmp"
	"net"
	"net/netip"
	"path"
	"slices"
	"strings"
)

// proxies are the networks that forward requests, beside the private ones.
type proxies []netip.Prefix

// sharedAddresses are used inside carriers' and clouds' networks (RFC 6598).
var sharedAddresses = netip.MustParsePrefix("100.64.0.0/10")

var localDomains = []string{".internal", ".local", ".localdomain", ".lan"}

// contain reports whether a hop cannot be a visitor from the internet. It may also be a socket or a resolved name.
func (p proxies) contain(hop string) bool {
	address, err := netip.ParseAddr(hop)
	if err != nil {
		return !strings.Contains(hop, ".") || slices.Contains(localDomains, path.Ext(hop))
	}
	address = address.Unmap()
	return !address.IsGlobalUnicast() || address.IsPrivate() || sharedAddresses.Contains(address) ||
		slices.ContainsFunc(p, func(network netip.Prefix) bool { return network.Contains(address) })
}

// rightmostPublic is the last address that no proxy has. Left of it is what a stranger wrote.
func (p proxies) rightmostPublic(hops []string) string {
	for _, hop := range slices.Backward(hops) {
		if isIP(hop) && !p.contain(hop) {
			return hop
		}
	}
	return ""
}

// visitor is the address that a request came from. It also reports whether
// that one forwarded for another public address, as a CDN does.
func (p proxies) visitor(r *request) (address string, forwards bool) {
	peer := r.parts[peerPart]
	if r.parts[forwardedPart] == "" && r.parts[realIPPart] == "" && r.parts[cdnPart] == "" && !strings.Contains(peer, ",") {
		return hopOf(peer), false
	}
	hops := append(hopsOf(r.parts[forwardedPart]), hopsOf(peer)...)
	cdn, realIP := p.rightmostPublic(hopsOf(r.parts[cdnPart])), hopsOf(r.parts[realIPPart])
	switch last := hopOf(peer[strings.LastIndexByte(peer, ',')+1:]); {
	case !p.contain(last):
		address = last
	case cdn != "" && slices.Contains(hops, cdn):
		address = cdn
	default:
		address = cmp.Or(p.rightmostPublic(hops), cdn, p.rightmostPublic(realIP))
	}
	if address != "" {
		return address, address != cdn && cmp.Or(cdn, address) != address ||
			p.rightmostPublic(hops[:max(slices.Index(hops, address), 0)]) != ""
	}
	// On a private network every hop is private, and the first is the visitor.
	for _, hop := range slices.Concat(hopsOf(r.parts[forwardedPart]), realIP, hopsOf(peer)) {
		if isIP(hop) {
			return hop, false
		}
	}
	return hopOf(peer), false
}

// hopsOf reads X-Forwarded-For, or the for= parameters of Forwarded (RFC 7239).
func hopsOf(list string) (hops []string) {
	for hop := range strings.SplitSeq(list, ",") {
		if _, after, named := strings.Cut(strings.ToLower(hop), "for="); named {
			hop, _, _ = strings.Cut(after, ";")
		}
		if hop = hopOf(hop); hop != "" {
			hops = append(hops, hop)
		}
	}
	return hops
}

// hopOf takes the port and the brackets off an address. IIS writes a space as a plus.
func hopOf(text string) string {
	return strings.Trim(withoutPort(strings.Trim(text, ` +"(),`)), "[]")
}

func withoutPort(text string) string {
	if strings.Contains(text, ":") {
		if host, _, err := net.SplitHostPort(text); err == nil {
			return host
		}
	}
	return text
}

func hasPort(text string) bool {
	port := text[strings.LastIndexByte(text, ':')+1:]
	return withoutPort(text) != text && port != "" && strings.Trim(port, "0123456789") == ""
}

func isIP(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

// isAddress reports whether text is an address, or a list that ends in one.
func isAddress(text string) bool {
	text = strings.TrimSuffix(text, ",")
	return isIP(hopOf(text[strings.LastIndexByte(text, ',')+1:]))
}
