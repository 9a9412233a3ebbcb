package cli

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// tlsFiles are the flags that make a server speak HTTPS.
type tlsFiles struct{ certificate, key string }

// config is nil without the flags. It reads the files again each minute, so a renewal needs no restart.
func (f tlsFiles) config(log *slog.Logger) (*tls.Config, error) {
	if (f.certificate == "") != (f.key == "") {
		return nil, usageError{errors.New("give --tls-cert and --tls-key together")}
	}
	if f.certificate == "" {
		return nil, nil
	}
	var current atomic.Pointer[tls.Certificate]
	load := func() error {
		pair, err := tls.LoadX509KeyPair(f.certificate, f.key)
		if err != nil {
			return fmt.Errorf("read --tls-cert and --tls-key: %w", err)
		}
		current.Store(&pair)
		return nil
	}
	renewal := rate.Sometimes{Interval: time.Minute}
	return &tls.Config{NextProtos: []string{"h2", "http/1.1"}, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		renewal.Do(func() {
			if err := load(); err != nil {
				log.Warn("keeping the certificate that was read before", "error", err)
			}
		})
		return current.Load(), nil
	}}, load()
}
