package profile

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/griddlehq/griddle/internal/store/event"
	"github.com/griddlehq/griddle/internal/store/ingest"
)

// The limits on one profile.
const (
	MaxProperties = 1000
	// MaxBytes bounds the names and the JSON of the values together.
	MaxBytes   = 256 << 10
	MaxAliases = 1000

	// updateOverhead is about what an update and its profile hold in memory besides their text.
	updateOverhead = 600
)

// Update changes the person that ID names, and makes their profile if there is
// none. Its parts apply from the top down.
type Update struct {
	ID string
	// Alias is an id whose person becomes part of this one, unless it is identified.
	Alias string
	// Force merges an identified person too.
	Force bool
	// Identifies marks this person as identified.
	Identifies bool
	// Public says that anyone may have sent it. It then leaves alone what the write
	// key set, and unless it has Force, merges only an id that is anonymous.
	Public bool

	SetOnce, Set event.Properties
	Unset        []string

	line int
	// notice is the event that it came with, if any.
	notice *event.Notice
	// signedOut says that ID is one that a browser or an app made for itself.
	signedOut bool
}

// decode reads one item of POST /profiles. Its error is the reason to give the sender.
func decode(text string) (u Update, err error) {
	switch {
	case len(text) > event.MaxBytes:
		return u, fmt.Errorf("the update is larger than %d bytes", event.MaxBytes)
	case !utf8.ValidString(text):
		return u, errors.New("not valid UTF-8")
	// The update and its set are two levels themselves.
	case ingest.Depth(text) > event.MaxDepth+2:
		return u, fmt.Errorf("a property is nested more than %d levels deep", event.MaxDepth)
	case !gjson.Valid(text):
		return u, errors.New("not valid JSON")
	}
	object := gjson.Parse(text)
	if !object.IsObject() {
		return u, errors.New("an update must be a JSON object")
	}
	for name, value := range object.ForEach {
		if err := u.decodeField(name.Str, value); err != nil {
			return u, err
		}
	}
	return u, nil
}

func (u *Update) decodeField(name string, value gjson.Result) error {
	var wanted string
	var fits bool
	switch name {
	case "id":
		u.ID, fits, wanted = value.Str, value.Type == gjson.String, "a string"
	case "set":
		u.Set, fits, wanted = members(value), value.IsObject(), "an object"
	case "set_once":
		u.SetOnce, fits, wanted = members(value), value.IsObject(), "an object"
	case "unset":
		u.Unset = texts(value)
		fits, wanted = value.IsArray() && len(u.Unset) == len(value.Array()), "an array of strings"
	default:
		return fmt.Errorf("unknown field %.64q; an update has id, set, set_once and unset", name)
	}
	if !fits && value.Type != gjson.Null {
		return fmt.Errorf("%s must be %s, not %.64s", name, wanted, value.Raw)
	}
	return nil
}

// members gives an object's, and none of any other value.
func members(object gjson.Result) (properties event.Properties) {
	if object.IsObject() {
		for name, value := range object.ForEach {
			properties = append(properties, event.Property{Name: name.Str, Value: event.Value(value.Raw)})
		}
	}
	return properties
}

func texts(array gjson.Result) (found []string) {
	for _, element := range array.Array() {
		if element.Type == gjson.String {
			found = append(found, element.Str)
		}
	}
	return found
}

func (u *Update) validate() error {
	if u.ID == "" {
		return errors.New("id is required")
	}
	if len(u.ID) > event.MaxIDBytes {
		return fmt.Errorf("id is longer than %d bytes", event.MaxIDBytes)
	}
	return nil
}

func (u *Update) size() int {
	size := updateOverhead + len(u.ID) + len(u.Alias)
	for _, properties := range []event.Properties{u.SetOnce, u.Set} {
		for _, property := range properties {
			size += len(property.Name) + len(property.Value)
		}
	}
	for _, name := range u.Unset {
		size += len(name)
	}
	return size
}
