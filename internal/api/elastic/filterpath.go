package elastic

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/griddlehq/griddle/internal/api/elastic/eserr"
	"github.com/griddlehq/griddle/internal/store/index/mapping"
)

const maxFilterSegments = 200

// filterPaths applies filter_path: first the paths with a minus, then the others.
func filterPaths(body []byte, filters []string) ([]byte, error) {
	var kept, dropped paths
	segments := 0
	for _, filter := range filters {
		filter, drops := strings.CutPrefix(strings.TrimSpace(filter), "-")
		path := strings.Split(filter, ".")
		if segments += len(path); segments > maxFilterSegments {
			return nil, eserr.IllegalArgument("[filter_path] may have at most %d names", maxFilterSegments)
		}
		if drops {
			dropped = append(dropped, path)
		} else {
			kept = append(kept, path)
		}
	}
	text := string(body)
	if dropped != nil {
		text = dropped.filter(gjson.Parse(text), false)
	}
	if kept != nil {
		text = kept.filter(gjson.Parse(text), true)
	}
	return []byte(cmp.Or(text, "{}")), nil
}

// paths are what is left of some filters at one depth. In them ** stands for any number of keys.
type paths [][]string

// below gives what is left after a key, and whether a path ends with it.
func (p paths) below(key string) (left paths, ended bool) {
	add := func(path []string) {
		if len(path) == 0 {
			ended = true
		} else if !slices.ContainsFunc(left, func(other []string) bool { return &other[0] == &path[0] }) {
			left = append(left, path)
		}
	}
	for _, path := range p {
		for len(path) > 1 && path[0] == "**" {
			add(path)
			path = path[1:]
		}
		if mapping.Fits(path[0], key) {
			add(path[1:])
		}
	}
	return left, ended
}

// filter keeps only what the paths match, or all but that. It gives "" if nothing is left.
func (p paths) filter(value gjson.Result, keep bool) string {
	if len(p) == 0 || value.Type != gjson.JSON {
		if keep {
			return ""
		}
		return value.Raw
	}
	var parts []string
	value.ForEach(func(key, member gjson.Result) bool {
		left, ended, label := p, false, ""
		if value.IsObject() {
			// A key with dots is matched as the objects that it stands for.
			for name := range strings.SplitSeq(key.Str, ".") {
				if !ended {
					left, ended = left.below(name)
				}
			}
			label = key.Raw + ":"
		}
		if !ended {
			member.Raw = left.filter(member, keep)
		}
		if member.Raw != "" && (keep || !ended) {
			parts = append(parts, label+member.Raw)
		}
		return true
	})
	switch {
	case len(parts) == 0 && keep:
		return ""
	case value.IsObject():
		return "{" + strings.Join(parts, ",") + "}"
	default:
		return "[" + strings.Join(parts, ",") + "]"
	}
}
