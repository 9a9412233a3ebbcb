// Package dashboard serves the pages that people read their numbers on. Its
// source is in ui/dashboard.
package dashboard

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"time"

	"github.com/klauspost/compress/gzhttp"
)

//go:embed bundle
var bundle embed.FS

// policy lets the page load and call this server alone. Paths and properties
// are written by a site's visitors, so the browser is also told to refuse any
// string that a script would turn into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

const page = "index.html"

var contentTypes = map[string]string{
	".html":  "text/html; charset=utf-8",
	".js":    "text/javascript; charset=utf-8",
	".css":   "text/css; charset=utf-8",
	".svg":   "image/svg+xml",
	".woff2": "font/woff2",
}

// Mount hands over the page, at the root, and each of its assets. An asset's
// address holds a digest of the bundle, so a browser keeps it for good and
// checks only the page.
func Mount(mount func(pattern string, handler http.Handler)) {
	files, version := readBundle()
	assets := "assets/" + version + "/"
	for name, content := range files {
		if name == page {
			content = bytes.ReplaceAll(content, []byte("assets/"), []byte(assets))
			mount("GET /{$}", serve(name, content, version, "no-cache"))
		} else {
			mount("GET /"+assets+name, serve(name, content, version, "public, max-age=31536000, immutable"))
		}
	}
}

func readBundle() (files map[string][]byte, version string) {
	files = map[string][]byte{}
	digest := sha256.New()
	entries, _ := bundle.ReadDir("bundle") // What is embedded can be read.
	for _, entry := range entries {
		files[entry.Name()], _ = bundle.ReadFile("bundle/" + entry.Name())
		digest.Write(files[entry.Name()])
	}
	return files, fmt.Sprintf("%.6x", digest.Sum(nil))
}

func serve(name string, content []byte, version, caching string) http.Handler {
	return gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Type", contentTypes[path.Ext(name)])
		header.Set("Content-Security-Policy", policy)
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", caching)
		// Weak, because the plain and the compressed form share it.
		header.Set("ETag", `W/"`+version+`"`)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}))
}
