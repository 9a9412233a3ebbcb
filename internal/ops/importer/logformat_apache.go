package importer

import (
	"fmt"
	"regexp"
	"strings"
)

// A directive may have conditions on the status, < or >, and a parameter in braces.
var apacheDirective = regexp.MustCompile(`%[!\d,<>]*(?:\{([^}]*)\})?[<>]?(\^t[io]|[A-Za-z%])`)

// apacheVariables names the directives that matter as nginx would.
var apacheVariables = map[string]string{
	"a": "remote_addr", "h": "remote_host", "u": "remote_user", "r": "request", "m": "request_method", "U": "uri",
	"s": "status", "V": "vhost", "v": "server_name", "p": "server_port",
}

func apacheTokens(format string) ([]token, error) {
	return tokenize(format, apacheDirective, func(match []string) ([]token, error) {
		parameter, letter := match[1], match[2]
		switch name, known := apacheVariables[letter]; {
		case letter == "%":
			return []token{{literal: "%"}}, nil
		case letter == "t":
			return apacheTime(strings.TrimPrefix(strings.TrimPrefix(parameter, "begin:"), "end:"))
		case letter == "q":
			return []token{{variable: "args", pattern: `(?:\?\S*?)?`}}, nil
		case letter == "i":
			return []token{{variable: "http_" + parameter}}, nil
		case letter == "o":
			return []token{{variable: "sent_http_" + parameter}}, nil
		case letter == "a" && parameter == "c":
			return []token{{variable: "peer_addr"}}, nil
		case letter == "s" && !strings.Contains(match[0], ">"):
			return []token{{variable: "status_code"}}, nil // The final status wins over it.
		case known:
			return []token{{variable: name}}, nil
		}
		return []token{{variable: "other"}}, nil
	})
}

var (
	strftimeDirective = regexp.MustCompile(`%(.)`)
	strftimeShorthand = strings.NewReplacer("%T", "%H:%M:%S", "%F", "%Y-%m-%d", "%R", "%H:%M", "%D", "%m/%d/%y")
	// strftimePieces have no layout if they add nothing to the time. A zone's abbreviation does not give its offset.
	strftimePieces = map[string]struct{ pattern, layout string }{
		"Y": {`\d{4}`, "2006"}, "y": {`\d\d`, "06"}, "m": {`\d\d`, "01"}, "d": {`\d\d`, "02"}, "e": {` ?\d\d?`, "_2"},
		"b": {`\w{3}`, "Jan"}, "h": {`\w{3}`, "Jan"}, "B": {`[A-Za-z]+`, "January"},
		"H": {`\d\d`, "15"}, "I": {`\d\d`, "03"}, "p": {`[AP]M`, "PM"}, "M": {`\d\d`, "04"}, "S": {`\d\d`, "05"},
		"z": {`[+-]\d{4}`, "Z0700"}, "a": {`\w{3}`, ""}, "A": {`[A-Za-z]+`, ""}, "Z": {`\S+?`, ""},
	}
)

func apacheTime(format string) ([]token, error) {
	switch format {
	case "", "begin", "end":
		return []token{{literal: "["}, {variable: "time_local"}, {literal: "]"}}, nil
	case "sec", "msec", "usec", "%s":
		return []token{{variable: "msec", pattern: `\d+`}}, nil
	case "msec_frac", "usec_frac":
		return []token{{variable: "fraction", pattern: `\d+`}}, nil
	}
	return tokenize(strftimeShorthand.Replace(format), strftimeDirective, func(match []string) ([]token, error) {
		piece, known := strftimePieces[match[1]]
		if !known {
			return nil, fmt.Errorf("%s is not known in a time's format", match[0])
		}
		return []token{{variable: "piece", pattern: piece.pattern, timeLayout: piece.layout}}, nil
	})
}
