// Package urlpath gives a URL's path one spelling, so that what is stored and
// what a person pastes from an address bar can be compared.
package urlpath

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Decode turns /gr%C3%B6%C3%9Fe into /größe. Escapes that would change how the
// path reads stay, and a path whose escapes are not well-formed UTF-8 is left
// alone, so Decode(Decode(p)) == Decode(p).
func Decode(path string) string {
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

var escapes = regexp.MustCompile(`(?:%[0-9A-Fa-f]{2})+`)

// DecodePattern is Decode for an RE2 expression. What an escape stood for is literal text in it.
func DecodePattern(pattern string) string {
	decoded := escapes.ReplaceAllStringFunc(pattern, func(run string) string { return regexp.QuoteMeta(Decode(run)) })
	if decoded == pattern {
		return pattern
	}
	if _, err := regexp.Compile(decoded); err != nil {
		return pattern
	}
	return decoded
}

// Encode escapes spaces and what is not ASCII, as a browser does.
func Encode(path string) string {
	var encoded strings.Builder
	for _, c := range []byte(path) {
		if c == ' ' || c >= utf8.RuneSelf {
			fmt.Fprintf(&encoded, "%%%02X", c)
		} else {
			encoded.WriteByte(c)
		}
	}
	return encoded.String()
}

// Glob is an RE2 expression for a whole path or URL in which * stands for any text, slashes included.
func Glob(path string) string {
	return "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(path), `\*`, ".*") + "$"
}
