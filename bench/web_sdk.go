package main

import (
	_ "embed"
	"encoding/json"
	"iter"

	"github.com/griddlehq/griddle/internal/store/event"
)

// sdkPageview is one $pageview that posthog-js 1.455.2 sent from Chromium, set up by its
// snippet with no options, less the properties that a column or a session is made from.
//
//go:embed web_sdk.json
var sdkPageview []byte

// asSentBySDK gives each event the properties that it lacks of those. Their values
// never vary, so this shows what a scan decodes, and not what the disk holds.
func asSentBySDK(events iter.Seq[event.Input]) (iter.Seq[event.Input], error) {
	var sent event.Properties
	err := json.Unmarshal(sdkPageview, &sent)
	return func(yield func(event.Input) bool) {
		for in := range events {
			own := in.Properties
			for _, property := range sent {
				if own.Get(property.Name) == "" {
					in.Properties = append(in.Properties, property)
				}
			}
			if !yield(in) {
				return
			}
		}
	}, err
}
