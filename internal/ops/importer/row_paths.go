package importer

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/griddlehq/griddle/internal/store/event"
)

// nestedKey is a value inside an object, such as context.page.url. A warehouse's table has it as the column context_page_url.
type nestedKey struct{ object, path, flattened string }

func keyAt(path string) nestedKey {
	object, inner, _ := strings.Cut(path, ".")
	return nestedKey{fold(object), inner, fold(path)}
}

func (r *row) at(key nestedKey) string {
	if text := r.named(key.flattened); text != "" {
		return text
	}
	return textOf(gjson.Get(r.named(key.object), key.path))
}

func textOf(value gjson.Result) string {
	if text := event.Value(value.Raw).Text(); text != "(not set)" {
		return text
	}
	return ""
}

// A transfer copies a nested value to a target.
type transfer struct {
	from   nestedKey
	target string
}

func (r *row) transfer(transfers []transfer) {
	for _, t := range transfers {
		r.fill(t.target, r.at(t.from))
	}
}
