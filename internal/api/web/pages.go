package web

import (
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/base/urlpath"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/store/visit"
)

// onURL keeps the events on a URL or a path, either without its query and fragment. * stands for any text.
func onURL(url string) query.Filter {
	if cut := strings.IndexAny(url, "?#"); cut >= 0 {
		url = url[:cut]
	}
	if strings.HasPrefix(url, "/") {
		return onPath(url)
	}
	// A URL is stored as it was sent, and browsers send it escaped.
	decoded := urlpath.Decode(url)
	return glob(visit.URL, url, decoded, urlpath.Encode(decoded))
}

func onPath(path string) query.Filter { return glob(visit.Page, path, urlpath.Decode(path)) }

func glob(field query.Field, spellings ...string) query.Filter {
	if spellings = slices.Compact(spellings); !strings.Contains(spellings[0], "*") {
		return query.Is(field, spellings...)
	}
	var some query.Any
	for _, spelling := range spellings {
		some = append(some, query.Matches{Field: field, Pattern: urlpath.Glob(spelling)})
	}
	return some
}
