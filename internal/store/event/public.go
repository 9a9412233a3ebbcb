package event

import "slices"

// PublicProperty is true on a stored notice that came with the capture key, and on any other such
// event in an export, so that importing with the write key gives the event no more rights.
const PublicProperty = "$sent_with_capture_key"

const libProperty = "$lib"

// clientSDKs run in browsers and apps. Whichever key brings an event of theirs, as an import does, it first came with the public one.
var clientSDKs = []string{"web", "js", "griddle", "posthog-js-lite", "posthog-ios", "posthog-android", "posthog-flutter", "posthog-react-native"}

func isClientSDK(lib Value) bool { return slices.Contains(clientSDKs, lib.Text()) }

// describeSender follows isNotice.
func describeSender(s *sent, r *row) {
	withCaptureKey := r.public || s.value(sentPublic).IsTrue()
	r.fromAnyone = withCaptureKey || isClientSDK(s.value(sentLib))
	if withCaptureKey && r.isNotice {
		s.rest = append(s.rest, Property{PublicProperty, Bool(true)})
	}
}

// markFromAnyone adds PublicProperty to an exported event, unless its properties already tell.
func markFromAnyone(in *Input) {
	if !isClientSDK(in.Properties.Get(libProperty)) && in.Properties.Get(PublicProperty) == "" {
		in.Properties = append(in.Properties, Property{PublicProperty, Bool(true)})
	}
}
