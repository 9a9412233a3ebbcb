package query

import (
	"encoding/base64"
	"encoding/binary"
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
