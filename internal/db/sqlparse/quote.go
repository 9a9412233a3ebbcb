package sqlparse

import (
	"encoding/hex"
	"slices"
	"strings"
)

var (
	escaper = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`, "\t", `\t`, "\x00", `\0`)
	// reserved cannot stand bare for a column.
	reserved = strings.Fields("all and array as case distinct exists false from group in inf interval limit nan not null or order select table top true values where with")
)

// Quote makes a string literal. It is for where no value can be bound, as in a table's definition.
func Quote(text string) string {
	return "'" + strings.ReplaceAll(escaper.Replace(text), "'", `\'`) + "'"
}

// QuoteName puts a name in backquotes.
func QuoteName(name string) string {
	return "`" + strings.ReplaceAll(escaper.Replace(name), "`", "\\`") + "`"
}

// Identifier quotes a name only if it has to.
func Identifier(name string) string {
	if name == "" || isDigit(name[0]) || span(name, isWordByte) < len(name) || strings.Contains(name, "$") || slices.Contains(reserved, strings.ToLower(name)) {
		return QuoteName(name)
	}
	return name
}

// Unquote gives the name or the string that text spells. Other text comes back as it is.
func Unquote(text string) string {
	if text == "" || !isQuote(text[0]) || quotedLength(text) != len(text) {
		return text
	}
	return unescape(text[1:len(text)-1], text[:1])
}

func isQuote(char byte) bool { return char == '\'' || char == '`' || char == '"' }

// unescape reads backslash escapes, and a doubled quote as one. Like ClickHouse, it keeps an unknown escape whole.
func unescape(text, quote string) string {
	const escapes, meanings = "abefnrtv0\\'\"`/=", "\a\b\x1b\f\n\r\t\v\x00\\'\"`/="
	plain := make([]byte, 0, len(text))
	for at := 0; at < len(text); at++ {
		char, rest := text[at], text[at+1:]
		if text[at:at+1] == quote {
			at++
		} else if char == '\\' && rest != "" {
			if known := strings.IndexByte(escapes, rest[0]); known >= 0 {
				char, at = meanings[known], at+1
			} else if code, _ := hex.DecodeString(rest[1:min(3, len(rest))]); rest[0] == 'x' && len(code) == 1 {
				char, at = code[0], at+3
			}
		}
		plain = append(plain, char)
	}
	return string(plain)
}
