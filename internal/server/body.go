package server

import (
	"bytes"
	"io"
	"mime"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/griddlehq/griddle/internal/httpbody"
)

// Each limit holds both before and after decompression.
const (
	maxRequestBytes = 1 << 20
	// maxDataBytes is for the routes that take batches of data.
	maxDataBytes = 32 << 20
)

// bufferBody replaces the request's body with its decompressed bytes.
func bufferBody(w http.ResponseWriter, r *http.Request, limit int64) error {
	if r.Body == http.NoBody {
		return nil
	}
	content, refusal := httpbody.Read(w, r, limit)
	if refusal != nil {
		return huma.NewError(refusal.Status, refusal.Reason)
	}
	r.Body = io.NopCloser(bytes.NewReader(content))

	// These are what curl -d and fetch send JSON as, unless told otherwise.
	switch mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType {
	case "application/x-www-form-urlencoded", "text/plain":
		r.Header.Del("Content-Type")
	}
	return nil
}
