package mapping

import (
	"bytes"
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Patch merges one JSON object into another, object by object, and says whether that changed it.
func Patch(document, patch []byte) (merged []byte, changed bool, err error) {
	if jsontext.Value(patch).Kind() != '{' {
		return nil, false, errors.New("failed to parse: a partial document must be a JSON object")
	}
	members, err := membersOf(document)
	if err != nil {
		return nil, false, err
	}
	updates, err := membersOf(patch)
	if err != nil {
		return nil, false, err
	}
	positions := make(map[string]int, len(members))
	for position, old := range members {
		positions[old.name] = position
	}
	for _, update := range updates {
		position, exists := positions[update.name]
		if !exists {
			members, changed = append(members, update), true
			continue
		}
		old := &members[position]
		var differs bool
		if old.value.Kind() == '{' && update.value.Kind() == '{' {
			if update.value, differs, err = Patch(old.value, update.value); err != nil {
				return nil, false, err
			}
		} else {
			differs = !bytes.Equal(old.value, update.value)
		}
		old.value, changed = update.value, changed || differs
	}

	merged = []byte{'{'}
	for position, kept := range members {
		if position > 0 {
			merged = append(merged, ',')
		}
		merged = append(append(append(merged, kept.key...), ':'), kept.value...)
	}
	return append(merged, '}'), changed, nil
}

type member struct {
	name  string
	key   string
	value jsontext.Value
}

func membersOf(object []byte) (members []member, err error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object))
	err = eachIn(decoder, func() error {
		raw, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		key := string(raw)
		value, err := decoder.ReadValue()
		if value = slices.Clone(value); err == nil {
			err = value.Compact()
		}
		members = append(members, member{scalarOf(key).text, key, value})
		return err
	})
	if err != nil {
		return nil, errMalformed(err)
	}
	return members, nil
}
