package event

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/griddlehq/griddle/internal/store/ingest"
)

// Decode reads one event, which shares text's memory. Its error is the reason
// to give the sender. Values are checked against the limits by Store.Write.
func Decode(text string) (Input, error) {
	if err := checkJSON(text); err != nil {
		return Input{}, err
	}
	object := gjson.Parse(text)
	if !object.IsObject() {
		return Input{}, errors.New("an event must be a JSON object")
	}
	var in Input
	for name, value := range object.ForEach {
		if err := in.decodeField(name.Str, value); err != nil {
			return Input{}, err
		}
	}
	return in, nil
}

func checkJSON(text string) error {
	// The event and its properties are two levels themselves.
	const deepest = MaxDepth + 2
	switch {
	case len(text) > maxJSONBytes:
		return errTooLarge
	case !utf8.ValidString(text):
		return errors.New("not valid UTF-8")
	// Counting brackets is much cheaper than following them, and mostly settles it.
	case strings.Count(text, "{")+strings.Count(text, "[") > deepest && ingest.Depth(text) > deepest:
		return errTooDeep
	case !gjson.Valid(text):
		return errors.New("not valid JSON")
	}
	return nil
}

func (in *Input) decodeField(name string, value gjson.Result) (err error) {
	switch name {
	case "id":
		in.ID, err = decodeString(name, value)
	case "event":
		in.Event, err = decodeString(name, value)
	case "distinct_id":
		in.DistinctID, err = decodeString(name, value)
	case "session_id":
		in.SessionID, err = decodeString(name, value)
	case "timestamp":
		in.Timestamp, err = decodeTimestamp(value)
	case "properties":
		in.Properties, err = propertiesOf(value)
	default:
		err = fmt.Errorf("unknown field %.64q; an event has id, event, timestamp, distinct_id, session_id and properties", name)
	}
	return err
}

func decodeString(name string, value gjson.Result) (string, error) {
	if value.Type != gjson.String && value.Type != gjson.Null {
		return "", fmt.Errorf("%s must be a string, not %.64s", name, value.Raw)
	}
	return value.Str, nil
}

func decodeTimestamp(value gjson.Result) (time.Time, error) {
	if value.Type == gjson.Null {
		return time.Time{}, nil
	}
	timestamp, err := time.Parse(time.RFC3339, value.Str)
	if err != nil {
		return time.Time{}, fmt.Errorf("timestamp must be RFC 3339, such as 2026-03-01T10:00:00Z, not %.64s", value.Raw)
	}
	// Go's zero time, which senders leak, must not pass for an absent one.
	if timestamp.IsZero() {
		return time.Time{}, errTooOld
	}
	return timestamp, nil
}
