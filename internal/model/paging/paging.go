// Package paging cuts a list into pages by key, never by offset: a cursor holds the
// key of a page's last row, and the next page is the rows after it.
package paging

import (
	"encoding/base64"
	"encoding/binary"
	"strings"

	"github.com/griddlehq/griddle/internal/model/query"
)

// ErrCursor refuses a cursor that does not parse.
var ErrCursor = query.Invalidf("cursor", "this is not a next_cursor that a page gave")

// nameMark tells the cursor of a name from any other text that happens to be base64.
const nameMark = "id:"

// Pager is one page that a request asks for. A Key is a string, or a struct of numbers.
type Pager[Key any] struct {
	Limit int
	// After is the key of the last row of the page before, if Resumed says that there was one.
	After   Key
	Resumed bool
}

// New reads a request's limit and cursor, which is "" for the first page.
func New[Key any](limit int, cursor string) (Pager[Key], error) {
	p := Pager[Key]{Limit: limit, Resumed: cursor != ""}
	if packed, err := base64.RawURLEncoding.DecodeString(cursor); p.Resumed && (err != nil || !unpack(packed, &p.After)) {
		return p, ErrCursor
	}
	return p, nil
}

// Fetch is how many rows to read. The one past the limit shows that there is another page.
func (p Pager[Key]) Fetch() int { return p.Limit + 1 }

// Cut makes a page of the rows that were read. The page is never nil, and next is nil on the last one.
func Cut[Key, Row any](p Pager[Key], rows []Row, keyOf func(Row) Key) (page []Row, next *string) {
	if len(rows) <= p.Limit {
		return append([]Row{}, rows...), nil
	}
	return rows[:p.Limit], new(base64.RawURLEncoding.EncodeToString(pack(keyOf(rows[p.Limit-1]))))
}

func pack[Key any](key Key) []byte {
	if name, isName := any(key).(string); isName {
		return []byte(nameMark + name)
	}
	packed, _ := binary.Append(nil, binary.BigEndian, key) // It fails only on a type without a fixed size.
	return packed
}

func unpack[Key any](packed []byte, key *Key) (ok bool) {
	if name, isName := any(key).(*string); isName {
		*name, ok = strings.CutPrefix(string(packed), nameMark)
		return ok
	}
	read, err := binary.Decode(packed, binary.BigEndian, key)
	return err == nil && read == len(packed)
}
