package remote

import (
	"crypto/tls"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"regexp"
	"strings"

	client "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// The prefix repeats when one exception wraps another.
var errorPrefix = regexp.MustCompile(`^(?:(?:Code: \d+\. )?DB::\w*Exception: )+`)

// translate gives the server's errors their type, and drops the URL from the
// HTTP client's, as it holds the user's name and the statement's settings.
func translate(err error) error {
	if exception, ok := errors.AsType[*client.Exception](err); ok {
		message := errorPrefix.ReplaceAllString(strings.TrimSpace(exception.Message), "")
		return &clickhouse.Error{Code: clickhouse.Code(exception.Code), Message: message}
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	_, ofNetwork := errors.AsType[*net.OpError](err)
	if ofNetwork || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, driver.ErrBadConn) {
		return fmt.Errorf("%w: %w", clickhouse.ErrUnreachable, err)
	}
	return err
}

// reportedByServer means that the statement has ended.
func reportedByServer(err error) bool {
	_, ok := errors.AsType[*client.Exception](err)
	return ok
}

// neverSent means that no connection was made, so another host can be tried.
func neverSent(err error) bool {
	if _, ok := errors.AsType[callbackError](err); ok {
		return false
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	failure, ok := errors.AsType[*net.OpError](err)
	// A server that has stalled still accepts connections. The client has no type for that failure.
	ungreeted := (ok || errors.Is(err, io.EOF)) && strings.Contains(err.Error(), "handshake: ")
	return untrusted || ungreeted || ok && failure.Op == "dial"
}

type notSentError struct{ error }

func (e notSentError) Unwrap() error { return e.error }

// NotSent reports whether a write failed before the server had what it takes to carry it out.
func NotSent(err error) bool {
	_, ok := errors.AsType[notSentError](err)
	return ok
}

// callbackError hides the caller's own error from the rules above.
type callbackError struct{ error }
