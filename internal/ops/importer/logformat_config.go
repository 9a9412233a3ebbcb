package importer

import (
	"errors"
	"regexp"
	"strings"
)

var (
	// What may stand before the format's first quote, with the directive's name or without.
	directiveStart = regexp.MustCompile(`^(?:(?i:LogFormat|CustomLog\s+(?:"[^"]*"|\S+))\s+(?:\\\s+)?|log_format\s+\S+\s+(?:escape=(\w+)\s+)?)`)
	nicknameStart  = regexp.MustCompile(`^(?:[\w-]+\s+)?(?:escape=(\w+)\s+)?'`)
	// One string of a configuration file, after any comments.
	configString = regexp.MustCompile(`(?s)^(?:\s|#[^\n]*)*(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|(\$[^\s;]+))`)
	// What may follow the last one: a semicolon, or Apache's nickname or condition.
	directiveEnd  = regexp.MustCompile(`^\s*(?:;|\\?\s*[\w=!-]+)?\s*(?:#.*)?$`)
	configEscapes = strings.NewReplacer("\\\r\n", "", "\\\n", "", `\"`, `"`, `\'`, `'`, `\t`, "\t", `\\`, `\`)
	nginxVariable = regexp.MustCompile(`\$(?:\{(\w+)\}|(\w+))`)
)

// readDirective gives the format that a piece of a server's configuration holds.
func readDirective(text string) (format, escape string, err error) {
	text = strings.TrimSpace(text)
	rest, certain := text, true
	if start := directiveStart.FindStringSubmatch(text); start != nil {
		rest, escape = text[len(start[0]):], start[1]
	} else if start := nicknameStart.FindStringSubmatch(text); start != nil {
		rest, escape = text[len(start[0])-1:], start[1]
	} else {
		certain = false
	}
	pieces := 0
	for piece := configString.FindStringSubmatch(rest); piece != nil; piece = configString.FindStringSubmatch(rest) {
		format, rest, pieces = format+configEscapes.Replace(piece[1]+piece[2]+piece[3]), rest[len(piece[0]):], pieces+1
	}
	switch ends := pieces > 0 && directiveEnd.MatchString(rest); {
	case ends && (certain || text[0] == '"' && (pieces == 1 || strings.Contains(text, `\"`))):
	case certain:
		return "", "", errors.New("a quote is missing or not closed")
	default:
		format = configEscapes.Replace(text) // The quotes are the log's own.
	}
	if escape == "" && strings.HasPrefix(format, "{") && nginxVariable.MatchString(format) {
		escape = "json"
	}
	return format, escape, nil
}

func nginxTokens(format string) ([]token, error) {
	return tokenize(format, nginxVariable, func(match []string) ([]token, error) {
		return []token{{variable: strings.ToLower(match[1] + match[2])}}, nil
	})
}

// tokenize cuts a format at its variables, which expand turns into tokens.
func tokenize(format string, variable *regexp.Regexp, expand func(match []string) ([]token, error)) (tokens []token, err error) {
	matches := variable.FindAllStringSubmatch(format, -1)
	for i, literal := range variable.Split(format, -1) {
		if literal != "" {
			tokens = append(tokens, token{literal: literal})
		}
		if i < len(matches) {
			more, err := expand(matches[i])
			if err != nil {
				return nil, err
			}
			tokens = append(tokens, more...)
		}
	}
	return tokens, nil
}
