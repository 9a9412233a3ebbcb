// Package httpbody reads a request's body, within limits of size and time.
package httpbody

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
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
	if r.ContentLength > limit {
		return nil, unreadable(&http.MaxBytesError{Limit: limit})
	}
	sent, err := accountOf(r.Context()).receive(http.MaxBytesReader(w, r.Body, limit), func() { _ = connection.SetReadDeadline(time.Now()) })
	if err != nil {
		return nil, unreadable(err)
	}
	_ = connection.SetReadDeadline(time.Time{})
	encoding := r.Header.Get("Content-Encoding")
	if encoding == "" || strings.EqualFold(encoding, "identity") {
		return sent, nil
	}
	return Decompress(r.Context(), bytes.NewReader(sent), encoding, limit)
}

// Decompress reads at most limit bytes out of an HTTP content coding.
func Decompress(ctx context.Context, compressed io.Reader, encoding string, limit int64) ([]byte, *Error) {
	var (
		plain io.Reader
		err   error
	)
	switch strings.ToLower(encoding) {
	case "gzip":
		plain, err = gzip.NewReader(compressed)
	case "deflate":
		plain, err = zlib.NewReader(compressed)
	case "br":
		plain = brotli.NewReader(compressed)
	case "zstd":
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(compressed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow)); err == nil {
			defer decoder.Close()
		}
		plain = decoder
	default:
		return nil, &Error{http.StatusUnsupportedMediaType, fmt.Sprintf("Content-Encoding must be gzip, deflate, br or zstd, not %.64q", encoding)}
	}
	if err != nil {
		return nil, unreadable(err)
	}
	content, err := io.ReadAll(http.MaxBytesReader(nil, io.NopCloser(chargedReader{plain, accountOf(ctx)}), limit))
	if err != nil {
		return nil, unreadable(err)
	}
	return content, nil
}

func unreadable(err error) *Error {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return &Error{http.StatusRequestEntityTooLarge,
			fmt.Sprintf("the body is over the limit of %d MiB (body-size), which also holds after decompression", tooLarge.Limit>>20)}
	}
	if errors.Is(err, errOverBudget) {
		return &Error{http.StatusServiceUnavailable, err.Error() + "; send the same request again"}
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return &Error{http.StatusRequestTimeout, fmt.Sprintf("the body did not arrive within %v", timeout)}
	}
	return &Error{http.StatusBadRequest, "the body cannot be read: " + err.Error()}
}
