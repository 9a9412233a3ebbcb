package server

import (
	"bytes"
	"fmt"
	"io"
	"mime"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/griddlehq/griddle/internal/api/httpbody"
	"github.com/griddlehq/griddle/internal/store/ingest"
)

// Each limit holds both before and after decompression.
const (
	maxRequestBytes = 1 << 20
	// maxDataBytes is for the routes that take batches of data.
	maxDataBytes = 32 << 20
)

const maxRequestDepth = 64

// bufferBody replaces the request's body with its decompressed bytes.
func bufferBody(w http.ResponseWriter, r *http.Request, limit int64) error {
	if r.Body == http.NoBody {
		return nil
	}
	content, refusal := httpbody.Read(w, r, limit)
	switch {
	case refusal == nil:
	case refusal.Status == http.StatusServiceUnavailable:
		return unavailable(refusal.Reason)
	default:
		return huma.NewError(refusal.Status, refusal.Reason)
	}
	// A batch of data has a depth for each of its items.
	if limit == maxRequestBytes && ingest.Depth(string(content)) > maxRequestDepth {
		return huma.Error422UnprocessableEntity(fmt.Sprintf("over the limit json-depth: the body is nested more than %d deep", maxRequestDepth))
	}
	r.Body = io.NopCloser(bytes.NewReader(content))

	// These are what curl -d and fetch send JSON as, unless told otherwise.
	switch mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType {
	case "application/x-www-form-urlencoded", "text/plain":
		r.Header.Del("Content-Type")
	}
	return nil
}
