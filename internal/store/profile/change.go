package profile

import (
	"fmt"
	"maps"
	"slices"

	"github.com/griddlehq/griddle/internal/store/event"
)

// setter says who set a property, and so who may change it.
type setter uint8

const (
	// anyone stands for the capture key. Any update may change such a property.
	anyone setter = iota
	// writeKey stands for any key that is a secret. Only such a key may change the property.
	writeKey
	// unattributed is a property that was stored without its setter. See attribute.
	unattributed
)

// setting is a property's value and who set it. The zero one is no property.
type setting struct {
	value event.Value
	by    setter
}

// changes are the settings that an update alters, by name.
type changes map[string]setting

func (r *record) setting(name string) setting { return setting{r.properties[name], r.setters[name]} }

// changes is what the update would alter. The absorbed person, if any, fills gaps before anything else does.
func (r *record) changes(absorbed *record, u *Update) changes {
	changed, by := changes{}, writeKey
	if u.Public {
		by = anyone
	}
	present := func(name string) setting {
		if latest, found := changed[name]; found {
			return latest
		}
		return r.setting(name)
	}
	overwrite := func(name string, with setting) {
		if !u.Public || present(name).by == anyone {
			changed[name] = with
		}
	}

	if absorbed != nil {
		for name := range absorbed.properties {
			if own, theirs := r.setting(name), absorbed.setting(name); own.value == "" || own.by == anyone && theirs.by == writeKey {
				changed[name] = theirs
			}
		}
	}
	// Of two members with one name the first counts, as in an event.
	for _, property := range u.SetOnce {
		if held, value := present(property.Name).value, property.Value.Compact(); held == "" || held == value {
			overwrite(property.Name, setting{value, by})
		}
	}
	for _, property := range slices.Backward(u.Set) {
		overwrite(property.Name, setting{property.Value.Compact(), by})
	}
	for _, name := range u.Unset {
		overwrite(name, setting{})
	}
	maps.DeleteFunc(changed, func(name string, to setting) bool { return r.setting(name) == to })
	return changed
}

// admit gives the reason, if there is one, that the changes do not fit. What the write
// key set has the limits to itself, and so has the rest, so neither crowds out the other.
func (r *record) admit(changed changes, ofWriteKey bool) error {
	count, bytes := 0, 0
	add := func(name string, s setting) {
		if s.value != "" && (s.by == writeKey) == ofWriteKey {
			count, bytes = count+1, bytes+len(name)+len(s.value)
		}
	}
	for name, to := range changed {
		add(name, to)
	}
	if count == 0 {
		return nil
	}
	for name := range r.properties {
		if _, replaced := changed[name]; !replaced {
			add(name, r.setting(name))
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

// change applies the changes, and reports whether any value is now different.
func (r *record) change(changed changes) (differs bool) {
	for name, to := range changed {
		differs = differs || r.properties[name] != to.value
		if r.properties[name] = to.value; to.value == "" {
			delete(r.properties, name)
		}
		r.attributeTo(to.by, name)
	}
	return differs
}

func (r *record) attributeTo(by setter, names ...string) {
	for _, name := range names {
		switch {
		case by == anyone:
			delete(r.setters, name)
		case r.setters == nil:
			r.setters = map[string]setter{name: by}
		default:
			r.setters[name] = by
		}
	}
}

func (r *record) namesSetBy(by setter) (names []string) {
	for name, actual := range r.setters {
		if actual == by {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
