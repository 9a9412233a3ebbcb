package server

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Each limit holds both before and after decompression.
const (
	maxRequestBytes = 1 << 20
	// maxDataBytes is for the routes that take batches of data.
	maxDataBytes = 32 << 20
)

const (
	bodyTimeout = 2 * time.Minute
	// maxZstdWindow is what RFC 9659 lets an HTTP sender use.
	maxZstdWindow = 8 << 20
)

// bufferBody replaces the request's body with its decompressed bytes.
func bufferBody(w http.ResponseWriter, r *http.Request, limit int64) error {
	if r.Body == http.NoBody {
		return nil
	}
	// A writer that cannot set deadlines still reads the body.
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(bodyTimeout))
	content, err := readBody(w, r, limit)
	if err != nil {
		return err
	}
	_ = connection.SetReadDeadline(time.Time{})
	r.Body = io.NopCloser(bytes.NewReader(content))

	// These are what curl -d and fetch send JSON as, unless told otherwise.
	switch mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType {
	case "application/x-www-form-urlencoded", "text/plain":
		r.Header.Del("Content-Type")
	}
	return nil
}

func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	if r.ContentLength > limit {
		return nil, unreadable(&http.MaxBytesError{Limit: limit})
	}
	reader := http.MaxBytesReader(w, r.Body, limit)
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
	case "gzip":
		decoder, err := gzip.NewReader(reader)
		if err != nil {
			return nil, unreadable(err)
		}
		reader = decoder
	case "zstd":
		decoder, err := zstd.NewReader(reader, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, unreadable(err)
		}
		defer decoder.Close()
		reader = io.NopCloser(decoder)
	default:
		return nil, huma.Error415UnsupportedMediaType(fmt.Sprintf("Content-Encoding must be gzip or zstd, not %q", encoding))
	}
	content, err := io.ReadAll(http.MaxBytesReader(w, reader, limit))
	if err != nil {
		return nil, unreadable(err)
	}
	return content, nil
}

func unreadable(err error) error {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return huma.NewError(http.StatusRequestEntityTooLarge,
			fmt.Sprintf("the body is over the limit of %d MiB, which also holds after decompression", tooLarge.Limit>>20))
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return huma.Error408RequestTimeout(fmt.Sprintf("the body did not arrive within %v", bodyTimeout))
	}
	return huma.Error400BadRequest("the body cannot be read: " + err.Error())
}
