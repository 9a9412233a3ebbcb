// Package tracker serves the script that a site includes to be measured. Its
// source is in ui/tracker.
package tracker

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"net/http"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"
)

// Path is where the script is served. It posts to e/ beside itself.
const Path = "/griddle.js"

//go:embed griddle.js
var script []byte

// Handler serves the script.
func Handler() http.Handler {
	// Weak, because the plain and the gzipped form share it.
	etag := fmt.Sprintf(`W/"%.12x"`, sha256.Sum256(script))
	compress, err := gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestCompression), gzhttp.EnableZstd(false))
	if err != nil {
		panic("BUG: " + err.Error())
	}
	return compress(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Type", "text/javascript; charset=utf-8")
		header.Set("ETag", etag)
		// The address has no version in it, so an upgrade must reach browsers by expiry.
		header.Set("Cache-Control", "public, max-age=3600, stale-while-revalidate=86400")
		// For sites that load it with crossorigin, or are cross-origin isolated.
		header.Set("Access-Control-Allow-Origin", "*")
		header.Set("Cross-Origin-Resource-Policy", "cross-origin")
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(script))
	}))
}
