package importer

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// combinedLayout reads the common and combined log formats:
//
//	[…] address ident user [time] "request" status bytes ["referrer" "agent" …]
//
// Its errors never quote the address.
type combinedLayout struct{ proxies proxies }

var errNoLogLine = errors.New(`not an access log line: want address - - [time] "request" status bytes, or pass --log-format`)

func (combinedLayout) String() string { return "common or combined" }

func (c combinedLayout) parse(text string, r *request) (err error) {
	head, stamp, rest, found := cutLogTime(text)
	if !found {
		return errNoLogLine
	}
	r.parts[timePart] = stamp
	if r.parts[requestLinePart], rest, err = cutLogString(rest, "request"); err != nil {
		return err
	}
	status, rest, _ := strings.Cut(rest, " ")
	if _, err = strconv.Atoi(status); err != nil || len(status) != 3 {
		return fmt.Errorf("status %s is not three digits", quote(status))
	}
	r.parts[statusPart] = status
	size, rest, _ := strings.Cut(rest, " ")
	if _, err := strconv.ParseUint(size, 10, 64); err != nil && size != "-" {
		return fmt.Errorf("size %s is neither a number nor -", quote(size))
	}
	tail, err := readReferrerAndAgent(rest, r)
	if err != nil {
		return err
	}
	return c.readClient(head, tail, r)
}

// cutLogTime cuts a line around its time. The rest starts with the request's quote.
func cutLogTime(text string) (head, stamp, rest string, found bool) {
	if end := strings.Index(text, `] "`); end >= 0 {
		if open := strings.LastIndex(text[:end], " ["); open >= 0 && !strings.Contains(text[:open], ` HTTP/`) {
			return text[:open], text[open+2 : end], text[end+2:], true
		}
	}
	before, _, found := strings.Cut(text, ` "`)
	space := strings.LastIndexByte(before, ' ')
	if !found || space < 0 || !isISOTime(before[space+1:]) {
		return "", "", "", false
	}
	return before[:space], before[space+1:], text[len(before)+1:], true
}

// readReferrerAndAgent reads what follows the size, and returns the fields that are left.
func readReferrerAndAgent(text string, r *request) (tail string, err error) {
	tail = text
	// A duration may come first.
	if numbered := strings.TrimLeft(text, "0123456789.- "); strings.HasPrefix(text, `"`) ||
		strings.Count(numbered, `"`) >= 4 && (strings.HasPrefix(numbered, `"-" "`) || strings.HasPrefix(numbered, `"http`)) {
		if r.parts[referrerPart], tail, err = cutLogString(numbered, "referrer"); err != nil {
			return "", err
		}
		if r.parts[agentPart], tail, err = cutLogString(tail, "user agent"); err != nil {
			return "", err
		}
	}
	const browser = "Mozilla/"
	if !strings.Contains(r.parts[agentPart], browser) && (strings.HasPrefix(r.parts[referrerPart], browser) || strings.Contains(tail, `"`+browser)) {
		return "", needsLogFormat("the user agent is not where a combined log has it")
	}
	return tail, nil
}

func needsLogFormat(reason string) error {
	return needsOption("%s: pass --log-format with the server's log_format or LogFormat", reason)
}

// cutLogString takes a quoted field off the front of text. A dash is no value.
func cutLogString(text, name string) (value, rest string, err error) {
	if !strings.HasPrefix(text, `"`) {
		return "", "", fmt.Errorf("the %s is missing", name)
	}
	// Nothing before the first quote or backslash matters, and it is quick to find.
	start := strings.IndexByte(text[1:], '"') + 1
	if escape := strings.IndexByte(text[:start], '\\'); escape >= 0 {
		start = escape
	}
	for i := max(start, 1); i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == '"' && (i+1 == len(text) || text[i+1] == ' ' || text[i+1] == '\t'):
			if value = text[1:i]; value == "-" {
				value = ""
			}
			return unescapeLog(value), strings.TrimLeft(text[i+1:], " \t"), nil
		}
	}
	return "", "", fmt.Errorf("the line is cut short: the %s has no closing quote", name)
}

// unescapeLog undoes the \", \\ and \xHH of Apache and nginx.
func unescapeLog(text string) string {
	if !strings.Contains(text, `\`) {
		return asUTF8(text)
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
	return asUTF8(string(raw))
}

// asUTF8 percent-encodes the bytes that are not UTF-8, as a browser would have sent them.
func asUTF8(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&out, "%%%02X", text[0])
		} else {
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}
