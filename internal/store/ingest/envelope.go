package ingest

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	// MaxItems is the most items that one request body may hold.
	MaxItems = 100_000
	// maxEnvelopeDepth protects the validator, which recurses. It is far above
	// any item's own limit, so that a deep item is as a rule rejected alone.
	maxEnvelopeDepth = 10_000
)

// The reasons for which a whole body is refused.
var (
	ErrTooManyItems = fmt.Errorf("the body holds more than %d items", MaxItems)
	ErrBrokenArray  = errors.New("the body starts as a JSON array but is not valid JSON")
)

// Item is one member of a request body, not yet decoded or even validated.
type Item struct {
	// Line is the item's line in NDJSON, or its place in an array, from 1.
	Line int
	JSON string
}

// Split cuts a request body into its items, which share the body's memory.
// Unless contentType says NDJSON, a body may also be an array or one object.
func Split(contentType, body string) ([]Item, error) {
	body = strings.TrimPrefix(body, "\uFEFF")
	if strings.Contains(strings.ToLower(contentType), "ndjson") {
		return splitLines(body)
	}
	whole := strings.TrimSpace(body)
	valid := Depth(whole) <= maxEnvelopeDepth && gjson.Valid(whole)
	switch isArray := strings.HasPrefix(whole, "["); {
	case isArray && valid:
		return splitArray(whole)
	case isArray:
		return nil, ErrBrokenArray
	case valid:
		return []Item{{Line: 1, JSON: whole}}, nil
	default:
		return splitLines(body)
	}
}

func splitLines(body string) ([]Item, error) {
	var items []Item
	number := 0
	for line := range strings.Lines(body) {
		number++
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if len(items) == MaxItems {
			return nil, ErrTooManyItems
		}
		items = append(items, Item{Line: number, JSON: line})
	}
	return items, nil
}

func splitArray(array string) ([]Item, error) {
	var items []Item
	for _, member := range gjson.Parse(array).ForEach {
		if len(items) == MaxItems {
			return nil, ErrTooManyItems
		}
		items = append(items, Item{Line: len(items) + 1, JSON: member.Raw})
	}
	return items, nil
}

// Depth is how deeply arrays and objects nest in text, which need not be valid
// JSON. It does not recurse, so it is safe to ask before parsing.
func Depth(text string) int {
	depth, deepest, quoted := 0, 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
			if c == '\\' {
				i++
			}
		case c == '[' || c == '{':
			depth++
			deepest = max(deepest, depth)
		case c == ']' || c == '}':
			depth--
		}
	}
	return deepest
}
