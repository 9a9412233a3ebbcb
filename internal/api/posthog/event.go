package posthog

import (
	"cmp"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/griddlehq/griddle/internal/store/event"
)

// maxDistinctID is in characters. PostHog cuts there, so its exports and the SDKs name a person alike.
const maxDistinctID = 200

// optionProperties are the properties that v0 has where v1 has options.
var optionProperties = map[string]string{
	"cookieless_mode":         cookielessProperty,
	"disable_skew_correction": "$ignore_sent_at",
	"process_person_profile":  "$process_person_profile",
	"product_tour_id":         "$product_tour_id",
}

// decodeEvent reads an event of v0 or v1, whose fields do not clash. Its error is
// the reason to give the sender.
func decodeEvent(object gjson.Result, senderClock clock) (in event.Input, err error) {
	if !object.IsObject() {
		return in, errors.New("an event must be a JSON object")
	}
	if !utf8.ValidString(object.Raw) {
		return in, errors.New("not valid UTF-8")
	}
	var (
		offset, timestamp gjson.Result
		// beside are properties that the event has outside its properties.
		beside event.Properties
	)
	for name, value := range object.ForEach {
		switch name.Str {
		case "uuid":
			in.ID = value.Str
		case "event":
			in.Event = value.Str
		case "distinct_id", "$distinct_id":
			in.DistinctID = cmp.Or(in.DistinctID, event.Value(value.Raw).Text())
		case "session_id":
			in.SessionID = value.Str
		case "timestamp":
			timestamp = value
		case "offset":
			offset = value
		case "properties":
			// PHP prints an empty map as [].
			if value.Raw != "[]" {
				err = cmp.Or(err, in.Properties.UnmarshalJSON([]byte(value.Raw)))
			}
		case "$set", "$set_once", "$unset":
			beside.Set(name.Str, event.Value(value.Raw))
		case "window_id":
			beside.Set("$window_id", event.Value(value.Raw))
		case "options":
			for option, setting := range value.ForEach {
				if property, known := optionProperties[option.Str]; known {
					beside.Set(property, event.Value(setting.Raw))
				}
			}
		}
	}
	if err != nil {
		return in, err
	}
	for _, property := range beside {
		if property.Value != "null" {
			in.Properties.Set(property.Name, overlay(in.Properties.Get(property.Name), property.Value))
		}
	}
	takeDistinctID(&in)
	in.Timestamp, err = senderClock.timeOf(offset, timestamp, !in.Properties.Get("$ignore_sent_at").IsTrue())
	return in, err
}

// takeDistinctID settles the event's distinct id, which posthog-js has among the properties.
func takeDistinctID(in *event.Input) {
	inProperties := in.Properties.Get("distinct_id").Text()
	id := cmp.Or(in.DistinctID, inProperties)
	if id == inProperties {
		in.Properties.Delete("distinct_id")
	}
	switch {
	case strings.TrimSpace(id) == "":
		id = ""
	case utf8.RuneCountInString(id) > maxDistinctID:
		id = string([]rune(id)[:maxDistinctID])
	}
	in.DistinctID = id
}

// overlay is above, with those members of below that it lacks if both are objects.
func overlay(below, above event.Value) event.Value {
	lower, upper := gjson.Parse(string(below)), gjson.Parse(string(above))
	if !lower.IsObject() || !upper.IsObject() {
		return above
	}
	var merged event.Properties
	seen := map[string]bool{}
	for _, object := range []gjson.Result{upper, lower} {
		for name, value := range object.ForEach {
			if !seen[name.Str] {
				seen[name.Str] = true
				merged = append(merged, event.Property{Name: name.Str, Value: event.Value(value.Raw)})
			}
		}
	}
	return event.Value(merged.AppendJSON(nil))
}
