package profile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"github.com/griddlehq/griddle/internal/event"
)

// properties are a person's, by name. In a set of changes, the zero Value removes one.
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

// changes is what the update would alter. inherited fills gaps before anything else does.
func (p properties) changes(inherited properties, u *Update) properties {
	changes := properties{}
	// Of two members with one name the first counts, as in an event.
	for _, property := range slices.Backward(u.SetOnce) {
		changes[property.Name] = property.Value.Compact()
	}
	maps.Copy(changes, inherited)
	maps.DeleteFunc(changes, func(name string, _ event.Value) bool { return p[name] != "" })
	for _, property := range slices.Backward(u.Set) {
		changes[property.Name] = property.Value.Compact()
	}
	for _, name := range u.Unset {
		changes[name] = ""
	}
	maps.DeleteFunc(changes, func(name string, value event.Value) bool { return p[name] == value })
	return changes
}

// admit gives the reason, if there is one, that the changes do not fit.
func (p properties) admit(changes properties) error {
	if len(changes) == 0 {
		return nil
	}
	count, bytes := 0, 0
	add := func(name string, value event.Value) {
		if value != "" {
			count, bytes = count+1, bytes+len(name)+len(value)
		}
	}
	for name, value := range changes {
		add(name, value)
	}
	for name, value := range p {
		if _, changed := changes[name]; !changed {
			add(name, value)
		}
	}
	switch {
	case count > MaxProperties:
		return fmt.Errorf("the profile would have more than %d properties", MaxProperties)
	case bytes > MaxBytes:
		return fmt.Errorf("the profile would be larger than %d bytes", MaxBytes)
	default:
		return nil
	}
}

func (p properties) apply(changes properties) {
	for name, value := range changes {
		if p[name] = value; value == "" {
			delete(p, name)
		}
	}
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
