// Package posthog speaks the protocol of PostHog's SDKs, so that they work with
// Griddle's address as their host and a capture key as their token.
package posthog

import (
	"net/http"

	"github.com/griddlehq/griddle/internal/api/capture"
)

// service answers the SDKs' requests.
type service struct{ *capture.Intake }

// Mount serves the SDKs' routes.
func Mount(mux capture.Mux, intake *capture.Intake, library *Library) {
	s := service{intake}
	route := func(method, path string, handle capture.Handler) {
		s.Route(mux, method, path, handle)
		s.Route(mux, method, path+"/{$}", handle)
	}
	route(http.MethodPost, "/e", s.captureV0(fromBrowser))
	route(http.MethodPost, "/i/v0/e", s.captureV0(fromEither))
	route(http.MethodPost, "/batch", s.captureV0(fromServer))
	route(http.MethodPost, "/capture", s.captureV0(fromServer))
	route(http.MethodPost, "/track", s.captureV0(fromServer))
	route(http.MethodPost, "/i/v1/analytics/events", s.captureV1)

	route(http.MethodGet, "/array/{token}/config", s.config)
	s.Route(mux, http.MethodGet, "/array/{token}/config.js", s.configScript)
	route(http.MethodPost, "/flags", noFlags)
	route(http.MethodPost, "/decide", noFlags)
	route(http.MethodGet, "/flags/definitions", noFlagDefinitions)
	route(http.MethodGet, "/api/feature_flag/local_evaluation", noFlagDefinitions)

	s.Route(mux, http.MethodGet, "/static/{script}", library.serve)
	s.Route(mux, http.MethodGet, "/static/{version}/{script}", library.serve)
}
