// Package httpbody reads a request's body, within limits of size and time.
package httpbody

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const (
	timeout = 2 * time.Minute
	// maxZstdWindow is what RFC 9659 lets an HTTP sender use.
	maxZstdWindow = 8 << 20
)

// Error says why a body was refused, for each protocol to word in its own way.
type Error struct {
	Status int
	Reason string
}

// Read gives the decompressed body. The limit holds both before and after decompression.
func Read(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, *Error) {
	if r.Body == http.NoBody {
		return nil, nil
	}
	// A writer that cannot set deadlines still reads the body.
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(timeout))
	content, refusal := read(w, r, limit)
	if refusal == nil {
		_ = connection.SetReadDeadline(time.Time{})
	}
	return content, refusal
}

func read(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, *Error) {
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
		return nil, &Error{http.StatusUnsupportedMediaType, fmt.Sprintf("Content-Encoding must be gzip or zstd, not %q", encoding)}
	}
	content, err := io.ReadAll(http.MaxBytesReader(w, reader, limit))
	if err != nil {
		return nil, unreadable(err)
	}
	return content, nil
}

func unreadable(err error) *Error {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return &Error{http.StatusRequestEntityTooLarge,
			fmt.Sprintf("the body is over the limit of %d MiB, which also holds after decompression", tooLarge.Limit>>20)}
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return &Error{http.StatusRequestTimeout, fmt.Sprintf("the body did not arrive within %v", timeout)}
	}
	return &Error{http.StatusBadRequest, "the body cannot be read: " + err.Error()}
}
