package importer

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

const isoStamp = `\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:?\d\d)`

var (
	collectorPrefix = regexp.MustCompile(`^(?:` + strings.Join([]string{
		`[A-Za-z][\w.@-]* +\| +(?:` + isoStamp + ` )?`,                         // docker compose logs
		`\[[\w.-]+/[\w./-]+\] (?:` + isoStamp + ` )?`,                          // kubectl logs --prefix
		isoStamp + ` std(?:out|err) F `,                                        // containerd and CRI-O
		`(?:<\d+>)?[A-Z][a-z]{2} +\d\d? \d\d:\d\d:[\d.]+ \S+ (?:[^\s:]+: +)?`,  // syslog, RFC 3164
		`(?:<\d+>)?` + isoStamp + ` (?:\S+ )?\w[^\s:]*: +`,                     // rsyslog, journalctl and Heroku
		`(?:\d+ )?<\d+>1 \S+ \S+ \S+ \S+ \S+ (?:-|(?:\[[^\]]*\])+) +\x{feff}?`, // syslog, RFC 5424
		`[\w./-]*log[\w.-]*:(?:\d+:)?\b`,                                       // grep
	}, "|") + `)`)
	terminalColor = regexp.MustCompile(`\x1b\[[\d;]*m`)
)

// unwrap gives a line as its program wrote it, without what a container runtime or a log collector put around it.
func unwrap(line string) string {
	// A log that was truncated under its writer starts with zeros, and one that was joined on may have a byte-order mark.
	line = strings.TrimPrefix(strings.TrimLeft(line, "\x00"), "\uFEFF")
	if strings.HasPrefix(line, "{") {
		return unwrapJSON(line)
	}
	// Most lines start with the visitor's address.
	if first, _, _ := strings.Cut(line, " "); isIP(first) {
		return line
	}
	if strings.HasPrefix(line, "\x1b") {
		line = terminalColor.ReplaceAllString(line, "")
	}
	if prefix := collectorPrefix.FindString(line); prefix != "" && !isHostWithPort(line) {
		line = line[len(prefix):]
	}
	// docker logs --timestamps
	if stamp, rest, _ := strings.Cut(line, " "); strings.HasPrefix(rest, `{"`) && isISOTime(stamp) {
		return rest
	}
	return line
}

// isHostWithPort tells blog.example:443 from a file's name that grep printed.
func isHostWithPort(line string) bool {
	first, _, _ := strings.Cut(line, " ")
	return hasPort(first)
}

func isISOTime(text string) bool {
	return len(text) >= len("2006-01-02T15:04:05") && text[4] == '-' && text[10] == 'T'
}

// unwrapJSON opens the records of Docker's json-file driver and of journalctl -o json.
func unwrapJSON(line string) string {
	var inner gjson.Result
	switch {
	case strings.Contains(line, `"stream"`) && strings.HasPrefix(gjson.Get(line, "stream").Str, "std"):
		inner = gjson.Get(line, "log")
	case strings.Contains(line, `"__REALTIME_TIMESTAMP"`):
		inner = gjson.Get(line, "MESSAGE")
	}
	if inner.Type != gjson.String || !gjson.Valid(line) {
		return line
	}
	return strings.TrimSpace(inner.Str)
}
