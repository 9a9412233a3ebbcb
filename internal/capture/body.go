package capture

import (
	"errors"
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
	bodyTimeout = 2 * time.Minute
	// maxZstdWindow is what RFC 9659 lets an HTTP sender use.
	maxZstdWindow = 8 << 20
)

// ReadBody gives a request's body, less its Content-Encoding. The limit holds
// both before and after decompression. An error is a *Refusal.
func ReadBody(w http.ResponseWriter, r *http.Request, limit int64) (string, error) {
	if r.ContentLength > limit {
		return "", unreadable(&http.MaxBytesError{Limit: limit})
	}
	// A writer that cannot set deadlines still reads the body.
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(bodyTimeout))
	body, err := Decompress(http.MaxBytesReader(w, r.Body, limit), r.Header.Get("Content-Encoding"), limit)
	if err == nil {
		_ = connection.SetReadDeadline(time.Time{})
	}
	return body, err
}

// Decompress reads at most limit bytes out of an HTTP content coding. An error is a *Refusal.
func Decompress(compressed io.Reader, encoding string, limit int64) (string, error) {
	var (
		plain io.Reader
		err   error
	)
	switch strings.ToLower(encoding) {
	case "", "identity":
		plain = compressed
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
		return "", Refuse(http.StatusUnsupportedMediaType, "Content-Encoding must be gzip, deflate, br or zstd, not %.64q", encoding)
	}
	if err != nil {
		return "", unreadable(err)
	}
	content, err := io.ReadAll(http.MaxBytesReader(nil, io.NopCloser(plain), limit))
	if err != nil {
		return "", unreadable(err)
	}
	return string(content), nil
}

func unreadable(err error) error {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return Refuse(http.StatusRequestEntityTooLarge, "the body is over the limit of %d MiB, which also holds after decompression", tooLarge.Limit>>20)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return Refuse(http.StatusRequestTimeout, "the body did not arrive within %v", bodyTimeout)
	}
	return Refuse(http.StatusBadRequest, "the body cannot be read: %v", err)
}
