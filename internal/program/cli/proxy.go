package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/griddlehq/griddle/internal/api/proxy"
	"github.com/griddlehq/griddle/internal/api/server"
	"github.com/griddlehq/griddle/internal/db/clickhouse/embedded"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
	"github.com/griddlehq/griddle/internal/model/rewrite"
)

type proxyOptions struct {
	upstreams            []string
	listen, listenNative string
	dir                  string
	maxBytes             uint64
	tls                  tlsFiles
	logLevel             slog.Level
	logJSON              bool
	config               proxy.Config
}

func newProxyCommand() *cobra.Command {
	options := proxyOptions{maxBytes: proxy.DefaultMaxBytes}
	cmd := &cobra.Command{
		Use:   "proxy",
		Short: "Speed up the SQL dashboards of a ClickHouse server",
		Long: `Stand in front of a ClickHouse server, and answer aggregates over a time range from stored results.
Everything else passes through. Callers use their own ClickHouse logins, and nothing is written on the server.`,
		Example: `  griddle proxy --clickhouse http://db:8123 --clickhouse clickhouse://db:9000`,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return runProxy(cmd, options) },
	}
	flags := cmd.Flags()
	flags.StringVar(&options.listen, "listen", "127.0.0.1:8471", "the `HOST:PORT` for HTTP, the page and the metrics")
	flags.StringVar(&options.listenNative, "listen-native", "127.0.0.1:8472", "the `HOST:PORT` for the native protocol")
	flags.StringVar(&options.tls.certificate, "tls-cert", "", "speak TLS on both with the certificates in this PEM `FILE`")
	flags.StringVar(&options.tls.key, "tls-key", "", "the PEM `FILE` with their private key")
	flags.Var((*byteCount)(&options.maxBytes), "max-disk", "the `SIZE` that buckets may take")
	flags.Uint64Var(&options.config.MinRows, "min-rows", rewrite.MinRows, "build buckets only for a range with `N` rows or more")
	flags.Var((*share)(&options.config.VerifySample), "verify-sample", "check this `SHARE`, from 0 to 1, of the rewritten statements against their originals")
	flags.TextVar(&options.logLevel, "log-level", slog.LevelInfo, "the least `LEVEL` to log: debug, info, warn or error")
	flags.BoolVar(&options.logJSON, "log-json", false, "log JSON lines")
	// These two have no variable, as those name the server's own database and folder.
	flags.StringSliceVar(&options.upstreams, "clickhouse", nil, "the server's `URL`: http://, https:// or clickhouse://. Give one for each protocol")
	flags.StringVar(&options.dir, "data", "", "keep the buckets in this `DIR` (default a temporary one)")
	_ = cmd.MarkFlagRequired("clickhouse") // It fails only for a flag that does not exist.
	return cmd
}

func (o *proxyOptions) readUpstreams() error {
	for _, dsn := range o.upstreams {
		upstream, err := remote.ParseUpstream(dsn)
		if err != nil {
			return fmt.Errorf("--clickhouse: %w", err)
		}
		place := &o.config.HTTP
		if upstream.Native {
			place = &o.config.Native
		}
		if *place != nil {
			return errors.New("--clickhouse takes one URL for HTTP and one for the native protocol")
		}
		*place = &upstream
	}
	return nil
}

func runProxy(cmd *cobra.Command, options proxyOptions) (err error) {
	ctx, log := cmd.Context(), newLogger(cmd.ErrOrStderr(), options.logLevel, options.logJSON)
	if err := options.readUpstreams(); err != nil {
		return usageError{err}
	}
	secure, err := options.tls.config(log)
	if err != nil {
		return err
	}
	config, listeners := options.config, map[bool]net.Listener{}
	for native, address := range map[bool]string{false: options.listen, true: options.listenNative} {
		if native && config.Native == nil {
			continue
		}
		if listeners[native], err = listen(ctx, address); err != nil {
			return err
		}
		defer func() { _ = listeners[native].Close() }()
	}

	if options.dir == "" {
		if options.dir, err = os.MkdirTemp("", "griddle-proxy-"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(options.dir)) }()
	}
	// The engine locks its folder, and so keeps a second proxy from the buckets.
	dir := filepath.Join(options.dir, "proxy")
	engine, err := embedded.Open(ctx, embedded.Options{Dir: dir, Progress: cmd.ErrOrStderr()})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	config.Engine, config.Dir, config.MaxBytes = engine, filepath.Join(dir, "buckets"), int64(options.maxBytes)
	config.Log, config.MetricsKey = log, os.Getenv("GRIDDLE_METRICS_KEY")
	p, err := proxy.New(ctx, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	return serveProxy(ctx, p, listeners[false], listeners[true], secure)
}

func serveProxy(ctx context.Context, p *proxy.Proxy, overHTTP, native net.Listener, secure *tls.Config) error {
	servers, ctx := errgroup.WithContext(ctx)
	url := urlOf(overHTTP)
	if secure != nil {
		// ClickHouse speaks no HTTP/2, and its progress headers need HTTP/1.
		secure.NextProtos = nil
		url, overHTTP = strings.Replace(url, "http:", "https:", 1), tls.NewListener(overHTTP, secure)
	}
	said := []any{"url", url, "page", url + proxy.PagePath, "version", version()}
	if native != nil {
		if said = append(said, "native", native.Addr().String()); secure != nil {
			native = tls.NewListener(native, secure)
		}
		servers.Go(func() error {
			p.ServeNative(ctx, native)
			return nil
		})
	}
	p.Log.Info("proxying", said...)
	defer p.Log.Info("stopping")
	servers.Go(func() error { return server.Serve(ctx, overHTTP, p.Handler(), p.Log) })
	return servers.Wait()
}
