package posthog

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/maypok86/otter/v2"

	"github.com/griddlehq/griddle/internal/api/capture"
	"github.com/griddlehq/griddle/internal/base/memo"
	"github.com/griddlehq/griddle/internal/base/npmpkg"
)

// browserSDK is the release of posthog-js that the snippet gets.
var browserSDK = npmpkg.Package{
	Name:      "posthog-js",
	Version:   "1.455.2",
	Integrity: "sha512-nsKTiEYYqG+ksVEg3h7cjqszY89l3S1TPTgemEzkRSWgExOpEBb0XAHu217S2/YslG78ieiOv1ZHE5KSOU88WA==",
	Files:     []string{"dist/*.js", "LICENSE"},
}

const (
	scriptType   = "text/javascript; charset=utf-8"
	fetchTimeout = 2 * time.Minute
	// fetchPause follows a failure, so that visitors cannot keep npm running.
	fetchPause = time.Minute
)

var scriptName = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{0,63}\.js$`)

// Library serves posthog-js and the scripts that it loads, from a package that
// is fetched when a browser first asks. It answers only while Run runs.
type Library struct {
	log *slog.Logger
	// asks has a request for the package's folder, which is "" if it cannot be had.
	asks chan chan<- string
	// scripts is bounded by the package: a name that is not in it is not kept.
	scripts memo.Cache[string, script]
}

type script struct{ plain, gzipped []byte }

// NewLibrary makes a Library, and fetches nothing yet.
func NewLibrary(log *slog.Logger) *Library {
	return &Library{log: log, asks: make(chan chan<- string), scripts: otter.Must(&otter.Options[string, script]{})}
}

// Run fetches the package when it is asked for, until ctx ends. A download belongs
// to no request, so the visitor who began it may leave.
func (l *Library) Run(ctx context.Context) {
	var failedAt time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case reply := <-l.asks:
			dir := ""
			if time.Since(failedAt) > fetchPause {
				if dir = l.fetch(ctx); dir == "" {
					failedAt = time.Now()
				}
			}
			reply <- dir
		}
	}
}

func (l *Library) fetch(ctx context.Context) string {
	limited, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	dir, err := browserSDK.Fetch(limited, nil)
	if err != nil && ctx.Err() == nil {
		l.log.ErrorContext(ctx, "posthog-js cannot be served", "error", err)
	}
	return dir
}

func (l *Library) serve(w http.ResponseWriter, r *http.Request) error {
	name := r.PathValue("script")
	if !scriptName.MatchString(name) {
		return noScript(name)
	}
	found, err := l.scripts.Get(r.Context(), name, otter.LoaderFunc[string, script](l.load))
	if err != nil {
		return err
	}
	header := w.Header()
	header.Set("Content-Type", scriptType)
	// Weak, because the plain and the gzipped form share it.
	header.Set("ETag", `W/"`+browserSDK.Version+`"`)
	header.Set("Cache-Control", "public, max-age=3600, stale-while-revalidate=86400")
	if r.PathValue("version") == browserSDK.Version {
		header.Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	header.Set("Cross-Origin-Resource-Policy", "cross-origin")
	header.Add("Vary", "Accept-Encoding")
	content := found.plain
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		header.Set("Content-Encoding", "gzip")
		content = found.gzipped
	}
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	return nil
}

// load ignores its context, since every request for the script waits on one call.
func (l *Library) load(_ context.Context, name string) (script, error) {
	var dir string
	reply := make(chan string, 1)
	select {
	case l.asks <- reply:
		dir = <-reply
	case <-time.After(fetchTimeout):
	}
	if dir == "" {
		return script{}, capture.Refuse(http.StatusServiceUnavailable,
			"the server could not fetch %s with npm; its log has the cause, and it tries again after a minute", browserSDK.Spec())
	}
	plain, err := os.ReadFile(filepath.Join(dir, "dist", name))
	if errors.Is(err, fs.ErrNotExist) {
		return script{}, noScript(name)
	}
	if err != nil {
		return script{}, err
	}
	var gzipped bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&gzipped, gzip.BestCompression) // The level is valid.
	_, err = writer.Write(plain)
	if err := errors.Join(err, writer.Close()); err != nil {
		return script{}, err
	}
	return script{plain: plain, gzipped: gzipped.Bytes()}, nil
}

func noScript(name string) error {
	return capture.Refuse(http.StatusNotFound, "%s has no script named %.80q", browserSDK.Spec(), name)
}
