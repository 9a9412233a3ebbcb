package importer

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// logLine is a line of the common or combined log format.
type logLine struct {
	host     string // of a virtual host, if it was logged
	address  string
	time     time.Time
	request  string
	status   int
	combined bool
	referrer string
	agent    string
}

const logTimeLayout = "02/Jan/2006:15:04:05 -0700"

// parseLogLine reads
//
//	[host[:port]] address ident user [time] "request" status bytes ["referrer" "agent" …]
//
// Its errors never quote the address.
func parseLogLine(text string) (logLine, error) {
	var l logLine
	beforeRequest, rest, found := strings.Cut(text, `] "`)
	open := strings.LastIndex(beforeRequest, " [")
	if !found || open < 0 {
		return l, errors.New(`not an access log line: want address - - [time] "request" status bytes`)
	}
	who := strings.Fields(beforeRequest[:open])
	// A fourth word may also be part of the user's name, or of a list of proxies.
	if len(who) > 3 && who[1] != "-" && (withoutPort(who[0]) != who[0] || !isAddress(who[0]) && isAddress(who[1])) {
		l.host, who = withoutPort(who[0]), who[1:]
	}
	if len(who) < 3 {
		return l, errors.New("want an address, an identity and a user before the time")
	}
	l.address = withoutPort(firstListed(who[0]))

	var err error
	stamp := beforeRequest[open+2:]
	if l.time, err = time.Parse(logTimeLayout, stamp); err != nil {
		return l, fmt.Errorf("time %s is not like 17/May/2015:10:05:03 +0000", quote(stamp))
	}
	if l.request, rest, err = cutLogString(`"`+rest, "request"); err != nil {
		return l, err
	}
	status, rest, _ := strings.Cut(rest, " ")
	if l.status, err = strconv.Atoi(status); err != nil || len(status) != 3 {
		return l, fmt.Errorf("status %s is not three digits", quote(status))
	}
	size, rest, _ := strings.Cut(rest, " ")
	if _, err := strconv.ParseUint(size, 10, 64); err != nil && size != "-" {
		return l, fmt.Errorf("size %s is neither a number nor -", quote(size))
	}
	if !strings.HasPrefix(rest, `"`) {
		return l, nil
	}
	l.combined = true
	if l.referrer, rest, err = cutLogString(rest, "referrer"); err != nil {
		return l, err
	}
	l.agent, _, err = cutLogString(rest, "user agent")
	return l, err
}

// firstListed is the client, where an X-Forwarded-For header was logged.
func firstListed(addresses string) string {
	first, _, _ := strings.Cut(addresses, ",")
	return first
}

func isAddress(text string) bool { return net.ParseIP(withoutPort(firstListed(text))) != nil }

func withoutPort(text string) string {
	if strings.Contains(text, ":") {
		if host, _, err := net.SplitHostPort(text); err == nil {
			return host
		}
	}
	return text
}

// cutLogString takes a quoted field off the front of text. A dash is no value.
func cutLogString(text, name string) (value, rest string, err error) {
	if !strings.HasPrefix(text, `"`) {
		return "", "", fmt.Errorf("the %s is missing", name)
	}
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == '"' && (i+1 == len(text) || text[i+1] == ' '):
			if value = text[1:i]; value == "-" {
				value = ""
			}
			return unescapeLog(value), strings.TrimLeft(text[i+1:], " "), nil
		}
	}
	return "", "", fmt.Errorf("the line is cut short: the %s has no closing quote", name)
}

// unescapeLog undoes the \", \\ and \xHH of Apache and nginx. Bytes that are
// not UTF-8 are then percent-encoded, as a browser would have sent them.
func unescapeLog(text string) string {
	if !strings.Contains(text, `\`) && utf8.ValidString(text) {
		return text
	}
	raw := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' && i+1 < len(text) {
			if next := text[i+1]; next == '"' || next == '\\' {
				c, i = next, i+1
			} else if next == 'x' && i+3 < len(text) {
				if code, err := strconv.ParseUint(text[i+2:i+4], 16, 8); err == nil {
					c, i = byte(code), i+3
				}
			}
		}
		raw = append(raw, c)
	}
	var out strings.Builder
	for len(raw) > 0 {
		r, size := utf8.DecodeRune(raw)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&out, "%%%02X", raw[0])
		} else {
			out.WriteRune(r)
		}
		raw = raw[size:]
	}
	return out.String()
}

func (e logLine) methodAndTarget() (method, target string) {
	method, target, _ = strings.Cut(e.request, " ")
	if end := strings.LastIndex(target, " HTTP/"); end >= 0 {
		target = target[:end]
	}
	return method, target
}
