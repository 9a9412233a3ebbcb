package profile

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"github.com/griddlehq/griddle/internal/store/event"
)

// properties are a person's, by name.
type properties map[string]event.Value

func parseProperties(object string) properties {
	parsed := properties{}
	for name, value := range gjson.Parse(object).ForEach {
		parsed[name.Str] = event.Value(value.Raw)
	}
	return parsed
}

func (p properties) sorted() event.Properties {
	list := make(event.Properties, 0, len(p))
	for _, name := range slices.Sorted(maps.Keys(p)) {
		list = append(list, event.Property{Name: name, Value: p[name]})
	}
	return list
}

// searchable gives the name and the e-mail address, under the names that SDKs' users give them.
func (p properties) searchable() (name, email string) {
	inParts := strings.TrimSpace(p["first_name"].Text() + " " + p["last_name"].Text())
	return cmp.Or(p["name"].Text(), p["$name"].Text(), inParts), cmp.Or(p["email"].Text(), p["$email"].Text())
}

// term stands for a property with a value. Two may share one, so it only finds candidates.
func term(name, text string) uint32 { return uint32(xxh3.HashString(name + ":" + text)) }

func (p properties) terms() []uint32 {
	terms := make([]uint32, 0, len(p))
	for name, value := range p {
		terms = append(terms, term(name, value.Text()))
	}
	// Sorted, they compress.
	slices.Sort(terms)
	return terms
}
