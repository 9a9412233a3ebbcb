package lucene

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	regexpPart = regexp.MustCompile(`(?s)\\.|"[^"]*"|\[\^?(?:\\.|[^\\])(?:\\.|[^\\\]])*\]|<[0-9]+-[0-9]+>|[*+?]+|\(\?|.`)
	// regexpFlags gives the characters that each flag makes special.
	regexpFlags = map[string]string{"ALL": "@#<&~", "": "@#<&~", "NONE": "", "ANYSTRING": "@", "EMPTY": "#", "INTERVAL": "<", "INTERSECTION": "&", "COMPLEMENT": "~"}
)

const maxIntervalWidth = 1000

// ToRE2 translates one of Lucene's regular expressions. Flags, with | between them, turn its optional operators on.
func ToRE2(pattern, flags string) (string, error) {
	var special string
	for flag := range strings.SplitSeq(strings.ToUpper(flags), "|") {
		chars, known := regexpFlags[flag]
		if !known {
			return "", fmt.Errorf("[%s] is not a flag", flag)
		}
		special += chars
	}
	var translated strings.Builder
	for _, part := range regexpPart.FindAllString(pattern, -1) {
		switch first := part[0]; {
		case strings.IndexByte(special, first) >= 0:
			var err error
			if part, err = optionalOperator(part); err != nil {
				return "", err
			}
		case part == "(?" || part == `"` || part == `\`:
			return "", fmt.Errorf("[%s] is out of place", part)
		case first == '"':
			part = "(?:" + regexp.QuoteMeta(part[1:len(part)-1]) + ")"
		case first == '\\' || first == '[':
			part = escape.ReplaceAllStringFunc(strings.ReplaceAll(part, "[:", `[\:`), translateEscape)
		case first == '^' || first == '$':
			part = `\` + part
		case strings.Contains("*+?", part[:1]) && strings.Trim(part, part[:1]) != "":
			// Lucene repeats a repetition, where RE2 would read a lazy one.
			part = "*"
		case strings.Contains("*+?", part[:1]):
			part = part[:1]
		}
		translated.WriteString(part)
	}
	return translated.String(), nil
}

func translateEscape(escaped string) string {
	if strings.Contains("dDsSwW", escaped[1:]) {
		return escaped
	}
	return fmt.Sprintf(`\x{%x}`, []rune(escaped)[1])
}

func optionalOperator(part string) (string, error) {
	switch part {
	case "@":
		return "(?:.*)", nil
	case "#":
		return `[^\s\S]`, nil
	}
	from, to, _ := strings.Cut(strings.Trim(part, "<>"), "-")
	low, lowErr := strconv.Atoi(from)
	high, highErr := strconv.Atoi(to)
	if low, high = min(low, high), max(low, high); lowErr != nil || highErr != nil || high-low > maxIntervalWidth {
		return "", fmt.Errorf("the operator [%s] is not supported; escape it to match it as text", part)
	}
	// Bounds of one length ask for that many digits.
	width, zeros := len(from), ""
	if len(from) != len(to) {
		width, zeros = 1, "0*"
	}
	numbers := make([]string, high-low+1)
	for i := range numbers {
		numbers[i] = fmt.Sprintf("%0*d", width, low+i)
	}
	return "(?:" + zeros + "(?:" + strings.Join(numbers, "|") + "))", nil
}
