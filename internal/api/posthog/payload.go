package posthog

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/griddlehq/griddle/internal/api/capture"
	"github.com/griddlehq/griddle/internal/store/ingest"
)

const (
	// maxBodyBytes is PostHog's own limit, to which the SDKs size their batches.
	maxBodyBytes = 20 << 20
	// maxBodyDepth protects the validator, which recurses. It is far above an
	// event's own limit, so that a deep event is as a rule rejected alone.
	maxBodyDepth = 10_000
	gzipMagic    = "\x1f\x8b\x08"
)

// payload is a request's body, cut into events that are not yet decoded.
type payload struct {
	token  string
	sentAt gjson.Result
	// historical events were not timed by the sender's clock.
	historical bool
	events     []gjson.Result
}

// parsePayload reads a batch, a bare array of events, or one event.
func parsePayload(ctx context.Context, body string) (payload, error) {
	text, err := unwrap(ctx, body)
	if err != nil {
		return payload{}, err
	}
	if ingest.Depth(text) > maxBodyDepth || !gjson.Valid(text) {
		return payload{}, capture.Refuse(http.StatusBadRequest, "the body is not valid JSON")
	}
	var p payload
	root := gjson.Parse(text)
	batch := root
	if root.IsObject() {
		if batch = p.readEnvelope(root); !batch.Exists() {
			p.token, p.events = tokenOf(root), []gjson.Result{root}
			return p, nil
		}
	}
	if !batch.IsArray() {
		return payload{}, capture.Refuse(http.StatusBadRequest, `the body must be an event, an array of events, or {"batch":[…]}`)
	}
	for _, member := range batch.ForEach {
		if len(p.events) == ingest.MaxItems {
			return payload{}, capture.Refuse(http.StatusRequestEntityTooLarge, "%v", ingest.ErrTooManyItems)
		}
		p.events = append(p.events, member)
	}
	return p, nil
}

func (p *payload) readEnvelope(object gjson.Result) (batch gjson.Result) {
	for name, value := range object.ForEach {
		switch name.Str {
		case "batch":
			batch = value
		case "api_key", "token":
			p.token = cmp.Or(p.token, value.Str)
		case "sent_at":
			p.sentAt = value
		case "historical_migration":
			p.historical = value.Bool()
		}
	}
	return batch
}

// tokenOf is the token that an event carries itself.
func tokenOf(event gjson.Result) string {
	for _, path := range []string{"token", "$token", "api_key", "properties.token"} {
		if token := event.Get(path).Str; token != "" {
			return token
		}
	}
	return ""
}

// unwrap finds the JSON in a body. It goes by the bytes, since posthog-js sends
// gzip, and its beacons base64, as text/plain with nothing else to say so.
func unwrap(ctx context.Context, body string) (string, error) {
	if !isJSON(body) && !strings.HasPrefix(body, gzipMagic) {
		// A form's other fields may be malformed without harm.
		if form, _ := url.ParseQuery(body); form.Has("data") {
			body = form.Get("data")
		}
	}
	if !isJSON(body) && !strings.HasPrefix(body, gzipMagic) {
		// A form whose sender did not escape it has spaces for plus signs.
		decoded, err := base64.RawStdEncoding.DecodeString(strings.ReplaceAll(strings.TrimRight(body, "=\r\n"), " ", "+"))
		if err != nil {
			return "", capture.Refuse(http.StatusBadRequest, "the body is not JSON, gzip, base64, or a form with a data field")
		}
		body = string(decoded)
	}
	if strings.HasPrefix(body, gzipMagic) {
		return capture.Decompress(ctx, strings.NewReader(body), "gzip", maxBodyBytes)
	}
	return strings.TrimPrefix(body, "\uFEFF"), nil
}

func isJSON(text string) bool {
	text = strings.TrimLeft(text, "\uFEFF \t\r\n")
	return strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")
}
