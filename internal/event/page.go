package event

import (
	"cmp"
	"net"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"
)

// link is a URL taken apart. net/url would refuse many that browsers report,
// such as any with a stray percent sign.
type link struct {
	// bare is the URL less its query and fragment.
	bare              string
	host, path, query string
}

func parseLink(text string) link {
	text, _, _ = strings.Cut(text, "#")
	var l link
	l.bare, l.query, _ = strings.Cut(text, "?")
	scheme, rest, absolute := strings.Cut(l.bare, "://")
	if !absolute || strings.Contains(scheme, "/") {
		l.path = l.bare
		return l
	}
	l.host, l.path = rest, "/"
	if slash := strings.IndexByte(rest, '/'); slash >= 0 {
		l.host, l.path = rest[:slash], rest[slash:]
	}
	l.host = strings.ToLower(l.host[strings.LastIndexByte(l.host, '@')+1:])
	return l
}

// adClicks are the parameters that advertisers add to a link.
type adClicks struct{ gclid, gadSource, fbclid string }

// describePage derives from the URL whatever was not sent beside it.
func describePage(s *sent, r *row) adClicks {
	current := parseLink(r.text[colURL])
	r.text[colHost] = cmp.Or(r.text[colHost], current.host)
	r.text[colPage] = pageOf(cmp.Or(r.text[colPage], current.path))
	clicks := adClicks{s.text(sentGclid), s.text(sentGadSource), s.text(sentFbclid)}
	for parameter := range strings.SplitSeq(current.query, "&") {
		name, value, _ := strings.Cut(parameter, "=")
		switch c, isColumn := columnOfProperty[name]; {
		case isColumn && strings.HasPrefix(name, "utm_"):
			r.text[c] = cmp.Or(r.text[c], queryValue(value))
		case name == "gclid":
			clicks.gclid = cmp.Or(clicks.gclid, value)
		case name == "gad_source":
			clicks.gadSource = cmp.Or(clicks.gadSource, value)
		case name == "fbclid":
			clicks.fbclid = cmp.Or(clicks.fbclid, value)
		}
	}
	return clicks
}

func queryValue(escaped string) string {
	value, err := url.QueryUnescape(escaped)
	if err != nil || !utf8.ValidString(value) {
		return escaped
	}
	return setText(value)
}

// pageOf gives a path one spelling, whoever encoded it: /gr%C3%B6%C3%9Fe is
// /größe. Escapes that would change how the path reads stay, and a path that is
// not well-formed UTF-8 in escapes is left alone, so pageOf(pageOf(p)) == pageOf(p).
func pageOf(path string) string {
	path, _, _ = strings.Cut(path, "?")
	if !strings.Contains(path, "%") {
		return path
	}
	decoded := make([]byte, 0, len(path))
	for i := 0; i < len(path); i++ {
		if path[i] != '%' {
			decoded = append(decoded, path[i])
			continue
		}
		escape := path[i:min(i+3, len(path))]
		code, err := strconv.ParseUint(escape[1:], 16, 8)
		if err != nil || len(escape) < 3 {
			return path
		}
		if c := byte(code); c < ' ' || strings.IndexByte("%/?#\x7f", c) >= 0 {
			decoded = append(decoded, strings.ToUpper(escape)...)
		} else {
			decoded = append(decoded, c)
		}
		i += 2
	}
	if !utf8.Valid(decoded) {
		return path
	}
	return string(decoded)
}

// describeSource says where the visitor came from. A page of the same site is a
// previous page but no source, or every site would be its own best referrer.
func describeSource(s *sent, clicks adClicks, r *row) {
	referrerURL := referrerText(s.text(sentReferrer))
	referrer := parseLink(referrerURL)
	domain := cmp.Or(strings.ToLower(referrerText(s.text(sentReferringDomain))), referrer.host)

	switch left := s.text(sentLeftPage); {
	case left != "":
		r.text[colPreviousPage] = pageOf(left)
	case sameHost(referrer.host, r.text[colHost]):
		r.text[colPreviousPage] = pageOf(referrer.path)
	default:
		r.text[colPreviousPage] = referrerURL
	}
	if !sameHost(domain, r.text[colHost]) {
		r.text[colReferringDomain], r.text[colReferringURL] = domain, referrer.bare
	}
	r.text[colChannel] = acquisition{
		source:   strings.ToLower(r.text[colUTMSource]),
		medium:   strings.ToLower(r.text[colUTMMedium]),
		campaign: strings.ToLower(r.text[colUTMCampaign]),
		domain:   r.text[colReferringDomain],
		adClicks: clicks,
	}.channel()
}

// referrerText turns the SDKs' and the access logs' words for "none" into "".
func referrerText(text string) string {
	if text == "$direct" || text == "-" {
		return ""
	}
	return text
}

func sameHost(a, b string) bool {
	return a != "" && strings.EqualFold(strings.TrimPrefix(a, "www."), strings.TrimPrefix(b, "www."))
}

func leavesSite(target, host string) bool {
	targetHost := parseLink(target).host
	return targetHost != "" && registrable(targetHost) != registrable(strings.ToLower(host))
}

// registrable is the part of a host that someone bought, such as example.co.uk.
func registrable(host string) string {
	if strings.Contains(host, ":") {
		if name, _, err := net.SplitHostPort(host); err == nil {
			host = name
		}
	}
	if domain, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return domain
	}
	return host
}
