package sqlparse

import (
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// TokenKind is what a Token is.
type TokenKind int

// The kinds of Token.
const (
	// Symbol is an operator or a bracket, or else text that is not SQL, such as a quote that never closes.
	Symbol TokenKind = iota
	BareWord
	QuotedIdentifier
	StringLiteral
	NumberLiteral
	whitespace // Comments too.
)

// Token is a piece of SQL, with its offsets in the text.
type Token struct {
	Kind       TokenKind
	Text       string
	Start, End int
}

// IsIdentifier reports whether t is a name or a keyword.
func (t Token) IsIdentifier() bool { return t.Kind == BareWord || t.Kind == QuotedIdentifier }

// Tokens cuts sql as ClickHouse's lexer does, and leaves out whitespace and
// comments. It reads no further than its caller does.
func Tokens(sql string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		var last Token
		for at := 0; at < len(sql); {
			kind, length := scan(sql[at:], last)
			if at += length; kind != whitespace {
				if last = (Token{kind, sql[at-length : at], at - length, at}); !yield(last) {
					return
				}
			}
		}
	}
}

var (
	number      = regexp.MustCompile(`^(?i:0x[\da-f][\da-f_]*(?:\.[\da-f_]*)?(?:p[-+]?\d+)?|0b[01][01_]*|[\d_]*\.?[\d_]*(?:e[-+]?\d+)?)`)
	longSymbols = []string{"<=>", "<=", ">=", "<>", "!=", "==", "->", "::", "||", "@@", `\G`}
)

// scan measures the token that begins text.
func scan(text string, last Token) (TokenKind, int) {
	first, size := utf8.DecodeRuneInString(text)
	pair, word := text[:min(2, len(text))], span(text, isWordByte)
	// In t.1.2, the dots pick a tuple's elements.
	afterOperand := last.IsIdentifier() || last.Kind == NumberLiteral || last.Text == ")" || last.Text == "]"
	switch {
	case unicode.IsSpace(first) || first > unicode.MaxASCII && strings.ContainsRune("\u180e\u200b\u200c\u200d\u2060\ufeff", first):
		return whitespace, size
	case pair == "--" || pair == "//" || pair == "# " || pair == "#!":
		return whitespace, span(text, func(char byte) bool { return char != '\n' })
	case pair == "/*":
		return closed(whitespace, text, commentLength(text))
	case first == '\'':
		return closed(StringLiteral, text, quotedLength(text))
	case first == '`' || first == '"':
		return closed(QuotedIdentifier, text, quotedLength(text))
	case first == '‘':
		return closed(StringLiteral, text, through(text, size, "’"))
	case first == '“':
		return closed(QuotedIdentifier, text, through(text, size, "”"))
	case pair == "x'" || pair == "X'" || pair == "b'" || pair == "B'":
		return closed(StringLiteral, text, through(text, 2, "'"))
	case word > 0 && last.Text == "." && span(text, isDigit) == word:
		return NumberLiteral, word
	case isDigit(text[0]) || first == '.' && !afterOperand && span(text[1:], isDigit) > 0:
		if length := len(number.FindString(text)); length >= word {
			return NumberLiteral, length
		}
	case first == '$':
		if tag := through(text[:word], 1, "$"); tag > 0 && through(text, tag, text[:tag]) > 0 {
			return StringLiteral, through(text, tag, text[:tag])
		}
	}
	if word > 0 {
		return BareWord, word
	}
	for _, symbol := range longSymbols {
		if strings.HasPrefix(text, symbol) {
			return Symbol, len(symbol)
		}
	}
	return Symbol, size
}

// closed gives the rest of the text to a token whose length is 0, as its end was not found.
func closed(kind TokenKind, text string, length int) (TokenKind, int) {
	if length == 0 {
		return Symbol, len(text)
	}
	return kind, length
}

func through(text string, from int, closing string) int {
	if at := strings.Index(text[from:], closing); at >= 0 {
		return from + at + len(closing)
	}
	return 0
}

func quotedLength(text string) int {
	for at := 1; at < len(text); at++ {
		if text[at] == '\\' || text[at] == text[0] && strings.HasPrefix(text[at+1:], text[:1]) {
			at++
		} else if text[at] == text[0] {
			return at + 1
		}
	}
	return 0
}

func commentLength(text string) int {
	for at, depth := 2, 1; at+2 <= len(text); at++ {
		switch text[at : at+2] {
		case "/*":
			at, depth = at+1, depth+1
		case "*/":
			if at, depth = at+1, depth-1; depth == 0 {
				return at + 1
			}
		}
	}
	return 0
}

func span(text string, matches func(byte) bool) (length int) {
	for length < len(text) && matches(text[length]) {
		length++
	}
	return length
}

func isDigit(char byte) bool { return '0' <= char && char <= '9' }

func isWordByte(char byte) bool {
	return isDigit(char) || 'a' <= char && char <= 'z' || 'A' <= char && char <= 'Z' || char == '_' || char == '$'
}
