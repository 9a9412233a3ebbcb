package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/program/app"
)

const (
	defaultAddress = "127.0.0.1:8470"
	// shortAdminKey is the length under which a chosen admin key draws a warning.
	shortAdminKey  = 16
	minQueryMemory = 16 << 20
)

type serveOptions struct {
	place    *place
	listen   string
	tls      tlsFiles
	logLevel slog.Level
	logJSON  bool
	autotune bool
	config   app.Config
}

func newServeCommand() *cobra.Command {
	var options serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: `Run the server until it is interrupted.

GRIDDLE_ADMIN_KEY sets the admin key. Without it, the first start makes one and prints it once.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return serve(cmd, options) },
	}
	flags := cmd.Flags()
	options.place = addPlaceFlags(cmd)
	flags.StringVar(&options.listen, "listen", defaultAddress, "the `HOST:PORT` to listen on")
	flags.StringVar(&options.tls.certificate, "tls-cert", "", "speak HTTPS with the certificates in this PEM `FILE`")
	flags.StringVar(&options.tls.key, "tls-key", "", "the PEM `FILE` with their private key")
	addLimitFlags(flags, &options.config.Limits)
	flags.StringVar(&options.config.GeoIP, "geoip", "", "locate visitors with this .mmdb `FILE` of cities or countries")
	flags.Var(&options.config.Proxies.Trusted, "trusted-proxies", "believe the forwarded headers of these addresses and CIDR `RANGES`, separated by commas, or of none (default loopback)")
	flags.StringVar(&options.config.Proxies.CountryHeader, "country-header", "", "the `HEADER` in which a trusted proxy names the visitor's country, such as CF-IPCountry")
	flags.Var((*tierList)(&options.config.DisabledTiers), "disabled-tiers", "switch these `TIERS` off for every project, as cache,precompute")
	flags.BoolVar(&options.config.NoWarmers, "no-warmers", false, "build buckets only after a query misses them")
	flags.Var((*share)(&options.config.VerifySample), "verify-sample", "check this `SHARE`, from 0 to 1, of precompute, rollup and compact answers against a full scan")
	flags.BoolVar(&options.autotune, "autotune", false, "do what griddle doctor --apply does, from time to time")
	flags.DurationVar(&options.config.Autotune.Every, "autotune-every", time.Hour, "the `DURATION` between two runs of --autotune")
	flags.Var(byteSize{&options.config.Autotune.Budget}, "tuning-budget", "the `SIZE` that hot fields' columns and rollups may take, as 2GiB (default a tenth of the tables)")
	flags.TextVar(&options.logLevel, "log-level", slog.LevelInfo, "the least `LEVEL` to log: debug, info, warn or error")
	flags.BoolVar(&options.logJSON, "log-json", false, "log JSON lines")
	flags.VisitAll(bindVariable)
	return cmd
}

func serve(cmd *cobra.Command, options serveOptions) (err error) {
	ctx, config := cmd.Context(), options.config
	log := newLogger(cmd.ErrOrStderr(), options.logLevel, options.logJSON)
	slog.SetDefault(log) // The cluster's driver tells of its replicas there.
	config.Log, config.Version, config.AdminKey = log, version(), os.Getenv("GRIDDLE_ADMIN_KEY")
	config.MetricsKey = os.Getenv("GRIDDLE_METRICS_KEY")
	if config.AdminKey != "" && len(config.AdminKey) < shortAdminKey {
		log.Warn("GRIDDLE_ADMIN_KEY is short enough to guess")
	}

	if trusted := config.Proxies.Trusted; config.Proxies.CountryHeader != "" && trusted != nil && len(trusted) == 0 {
		return usageError{errors.New("--country-header counts only from a trusted proxy; name yours with --trusted-proxies")}
	}

	if !options.autotune {
		config.Autotune.Every = 0
	} else if config.Autotune.Every < time.Second {
		return usageError{errors.New("--autotune-every takes a second or more, as 30m")}
	}

	if limits := config.Limits; limits.QueryTime < time.Millisecond || limits.QueryMemory < minQueryMemory || min(limits.ProjectQueries, limits.CaptureRate) < 1 {
		return usageError{errors.New("--query-time, --project-queries and --capture-rate must be above zero, and --query-memory at least 16MiB")}
	}
	secure, err := options.tls.config(log)
	if err != nil {
		return err
	}

	// Listening comes first, so that a taken port is reported before the engine is fetched.
	listener, err := listen(ctx, options.listen)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	db, placeName, err := options.place.open(cmd)
	if err != nil {
		return err
	}
	griddle, err := app.Owning(ctx, db, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, griddle.Close()) }()

	if err := printAdminKey(cmd.OutOrStdout(), griddle); err != nil {
		return err
	}
	url := urlOf(listener)
	if secure != nil {
		url, listener = strings.Replace(url, "http:", "https:", 1), tls.NewListener(listener, secure)
	}
	log.Info("serving", "url", url, "data", placeName, "version", config.Version)
	defer log.Info("stopping")
	return griddle.Serve(ctx, listener)
}

func listen(ctx context.Context, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return listener, nil
}

// urlOf is where a browser on this machine finds the listener.
func urlOf(listener net.Listener) string {
	if address, ok := listener.Addr().(*net.TCPAddr); ok && address.IP.IsUnspecified() {
		return fmt.Sprintf("http://localhost:%d", address.Port)
	}
	return "http://" + listener.Addr().String()
}

func newLogger(w io.Writer, level slog.Level, asJSON bool) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if asJSON {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}

func printAdminKey(w io.Writer, griddle *app.App) error {
	if griddle.MadeAdminKey == "" {
		return nil
	}
	_, err := fmt.Fprintf(w, "This is the admin key. Keep it: it is not shown again.\n\n  export GRIDDLE_KEY=%s\n\n", griddle.MadeAdminKey)
	return err
}
