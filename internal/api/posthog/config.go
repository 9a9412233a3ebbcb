package posthog

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/griddlehq/griddle/internal/store/event"
)

// settings switch on what fills Griddle's tiles, and switch off what it would
// not store. Until a browser has read autocapture_opt_out, it reports no click.
const settings = `"supportedCompression":["gzip-js"],"autocapture_opt_out":false,"elementsChainAsString":true,` +
	`"capturePerformance":{"web_vitals":true,"network_timing":false},"captureDeadClicks":true,"autocaptureExceptions":true,` +
	`"hasFeatureFlags":false,"sessionRecording":false,"heatmaps":false,"surveys":false,"siteApps":[]`

const settingsCacheControl = "public, max-age=300"

func (s service) config(w http.ResponseWriter, r *http.Request) error {
	if _, err := s.Authorize(r, r.PathValue("token")); err != nil {
		return err
	}
	w.Header().Set("Cache-Control", settingsCacheControl)
	return answer(w, json.RawMessage("{"+settings+"}"))
}

// configScript is what posthog-js asks for in place of config if site apps are on.
func (s service) configScript(w http.ResponseWriter, r *http.Request) error {
	token := r.PathValue("token")
	if _, err := s.Authorize(r, token); err != nil {
		return err
	}
	w.Header().Set("Cache-Control", settingsCacheControl)
	w.Header().Set("Content-Type", scriptType)
	fmt.Fprintf(w, "(window._POSTHOG_REMOTE_CONFIG=window._POSTHOG_REMOTE_CONFIG||{})[%s]={config:{%s},siteApps:[]};\n", event.Text(token), settings)
	return nil
}

// noFlags makes every flag read as off, in the words of each version of the
// protocol. Older releases of posthog-js take their settings from here too.
func noFlags(w http.ResponseWriter, _ *http.Request) error {
	return answer(w, json.RawMessage(`{"flags":{},"featureFlags":{},"featureFlagPayloads":{},"errorsWhileComputingFlags":false,`+settings+"}"))
}

func noFlagDefinitions(w http.ResponseWriter, _ *http.Request) error {
	return answer(w, json.RawMessage(`{"flags":[],"group_type_mapping":{},"cohorts":{}}`))
}
