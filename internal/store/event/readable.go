package event

import (
	"encoding/json"
	"strconv"
	"strings"
)

// readable respells what is valid JSON but not to ClickHouse, which would then
// read none of the event's properties. Half a surrogate pair, as JavaScript
// leaves when it cuts an emoji, becomes U+FFFD. A number that 64 bits cannot hold
// becomes a string of the same digits.
func (v Value) readable() Value {
	text := string(v)
	var out []byte
	copied := 0
	for at := 0; at < len(text); {
		token := firstToken(text[at:])
		if respelled := respell(token); respelled != "" {
			out, copied = append(append(out, text[copied:at]...), respelled...), at+len(token)
		}
		at += len(token)
	}
	if out == nil {
		return v
	}
	return Value(append(out, text[copied:]...))
}

// firstToken is the string or number that valid JSON starts with, or else its first byte.
func firstToken(text string) string {
	switch {
	case text[0] == '"':
		for i := 1; i < len(text); i++ {
			if text[i] == '"' {
				return text[:i+1]
			}
			if text[i] == '\\' {
				i++
			}
		}
	case startsNumber(text):
		return text[:len(text)-len(strings.TrimLeft(text, "0123456789+-.eE"))]
	}
	return text[:1]
}

func startsNumber(text string) bool { return text[0] == '-' || '0' <= text[0] && text[0] <= '9' }

// respell gives "" for a token that can stay.
func respell(token string) Value {
	var decoded string
	switch {
	case startsNumber(token) && !fits64Bits(token):
		return Text(token)
	case (strings.Contains(token, `\ud`) || strings.Contains(token, `\uD`)) && json.Unmarshal([]byte(token), &decoded) == nil:
		return Text(decoded)
	default:
		return ""
	}
}

func fits64Bits(number string) bool {
	var err error
	switch {
	case strings.ContainsAny(number, ".eE"):
		_, err = strconv.ParseFloat(number, 64)
	case number[0] == '-':
		_, err = strconv.ParseInt(number, 10, 64)
	default:
		_, err = strconv.ParseUint(number, 10, 64)
	}
	return err == nil
}
