package posthog

import (
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/api/capture"
	"github.com/griddlehq/griddle/internal/store/event"
)

// deviceLibraries run on the visitor's own device, and post to the same routes as a server's.
var deviceLibraries = []string{
	"posthog-ios", "posthog-android", "posthog-react-native", "posthog-flutter", "posthog-kmp",
	"posthog-unity", "posthog-unreal", "posthog-godot", "posthog-js-lite",
}

// isFromDevice goes by the library that made an event and the one that sent it, where they are named.
// A server's SDK can be handed an app's event, $lib and all.
func isFromDevice(properties event.Properties, userAgent string) bool {
	if sentBy, _, _ := strings.Cut(userAgent, "/"); strings.HasPrefix(sentBy, "posthog-") {
		return slices.Contains(deviceLibraries, sentBy)
	}
	library := properties.Get("$lib").Text()
	// Other makers' libraries for apps name the system as PostHog's do. Its libraries for servers do not.
	return slices.Contains(deviceLibraries, library) || !strings.HasPrefix(library, "posthog-") && properties.Get("$os_name").Text() != ""
}

// describeDevice adds where an app is. Its request's user agent names only an HTTP library, which could pass for a bot.
func describeDevice(client capture.Client, properties *event.Properties) {
	sentAgent := properties.Get(capture.UserAgentProperty).Text() != ""
	client.Describe(properties)
	if !sentAgent {
		properties.Delete(capture.UserAgentProperty)
	}
}
