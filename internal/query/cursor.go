package query

import (
	"encoding/base64"
	"encoding/binary"
	"strings"
)

// ErrCursor refuses a cursor that does not parse.
var ErrCursor = Invalidf("cursor", "this is not a next_cursor that a page gave")

// Cursor spells a struct of numbers for a caller to send back.
func Cursor[T any](place T) string {
	packed, _ := binary.Append(nil, binary.BigEndian, place) // It fails only on a type without a fixed size.
	return base64.RawURLEncoding.EncodeToString(packed)
}

// ParseCursor reads what Cursor gave.
func ParseCursor[T any](text string) (place T, err error) {
	packed, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(packed) != binary.Size(place) {
		return place, ErrCursor
	}
	_, err = binary.Decode(packed, binary.BigEndian, &place)
	return place, err
}

// nameMark tells a cursor from any other text that happens to be base64.
const nameMark = "id:"

// NameCursor is Cursor for a list in the order of its names.
func NameCursor(last string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(nameMark + last))
}

// ParseNameCursor reads what NameCursor gave. No cursor gives no name.
func ParseNameCursor(text string) (last string, err error) {
	decoded, err := base64.RawURLEncoding.DecodeString(text)
	last, marked := strings.CutPrefix(string(decoded), nameMark)
	if text != "" && (err != nil || !marked) {
		return "", ErrCursor
	}
	return last, nil
}
