package lucene

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	end tokenKind = iota
	word
	pattern // a word with * or ?
	quoted
	slashed
	bracketed
	and
	or
	not
	plus
	open
	shut
	colon
	boost
	tilde
)

type token struct {
	kind tokenKind
	text string
}

var (
	marks = map[string]tokenKind{
		"AND": and, "&&": and, "OR": or, "||": or, "NOT": not, "!": not, "-": not, "+": plus, "(": open, ")": shut, ":": colon,
	}
	// shapes are the tokens that their first character announces.
	shapes = map[byte]struct {
		kind  tokenKind
		shape *regexp.Regexp
	}{
		'"': {quoted, regexp.MustCompile(`(?s)^"((?:[^"\\]|\\.)*)"`)},
		'/': {slashed, regexp.MustCompile(`(?s)^/((?:[^/\\]|\\.)*)/`)},
		'[': {bracketed, bracketedRange},
		'{': {bracketed, bracketedRange},
		'^': {boost, regexp.MustCompile(`^\^([0-9]+(?:\.[0-9]+)?)`)},
		'~': {tilde, regexp.MustCompile(`^~([0-9]*)(?:\.[0-9]+)?`)},
	}
	bracketedRange = regexp.MustCompile(`(?s)^([\[{]\s*("(?:[^"\\]|\\.)*"|[^\s\]}]+)\s+TO\s+("(?:[^"\\]|\\.)*"|[^\s\]}]+)\s*[\]}])`)
)

func tokenize(text string) ([]token, error) {
	var tokens []token
	for {
		if text = strings.TrimLeftFunc(text, unicode.IsSpace); text == "" {
			return tokens, nil
		}
		next, length, err := firstToken(text)
		if err != nil {
			return nil, err
		}
		tokens, text = append(tokens, next), text[length:]
	}
}

func firstToken(text string) (token, int, error) {
	if known, ok := shapes[text[0]]; ok {
		match := known.shape.FindStringSubmatch(text)
		if match == nil {
			return token{}, 0, fmt.Errorf("what begins at [%.20s] is not complete", text)
		}
		return token{known.kind, match[1]}, len(match[0]), nil
	}
	if kind, ok := marks[text[:1]]; ok {
		if (kind == not || kind == plus) && len(text) > 1 && text[1] == ' ' {
			kind = word
		}
		return token{kind, text[:1]}, 1, nil
	}

	kind, length := word, 0
	for length < len(text) {
		char, size := utf8.DecodeRuneInString(text[length:])
		if unicode.IsSpace(char) || strings.ContainsRune(`!():^[]"{}~/`, char) {
			break
		}
		switch length += size; {
		case char == '*' || char == '?':
			kind = pattern
		case char == '\\' && length == len(text):
			return token{}, 0, errors.New("it ends in a backslash")
		case char == '\\':
			_, size = utf8.DecodeRuneInString(text[length:])
			length += size
		}
	}
	if length == 0 {
		return token{}, 0, fmt.Errorf("[%s] closes nothing", text[:1])
	}
	if mark, ok := marks[text[:length]]; ok {
		kind = mark
	}
	return token{kind, text[:length]}, length, nil
}

var escape = regexp.MustCompile(`(?s)\\(.)`)

var special = regexp.MustCompile(`[-\\+!():^\[\]"{}~*?|&/]`)

// Escape takes the meaning out of each of the syntax's marks.
func Escape(text string) string { return special.ReplaceAllString(text, `\$0`) }

func unescape(text string) string { return escape.ReplaceAllString(text, "$1") }
