// Package app puts Griddle together: it opens the database, migrates it, and
// wires every service into a server.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"

	"github.com/griddlehq/griddle/internal/api/admission"
	"github.com/griddlehq/griddle/internal/api/capture"
	"github.com/griddlehq/griddle/internal/api/server"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/embedded"
	"github.com/griddlehq/griddle/internal/db/rebuild"
	"github.com/griddlehq/griddle/internal/db/schema"
	"github.com/griddlehq/griddle/internal/engine/precompute"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/ops/backup"
	"github.com/griddlehq/griddle/internal/program/warmer"
	"github.com/griddlehq/griddle/internal/store/event"
	"github.com/griddlehq/griddle/internal/store/index/read"
	"github.com/griddlehq/griddle/internal/store/index/write"
	"github.com/griddlehq/griddle/internal/store/project"
)

// Config is how a server is set up. The zero value works.
type Config struct {
	// DisabledTiers are switched off for every project.
	DisabledTiers []source.Tier
	Buckets       precompute.Options
	// VerifySample is the share of precompute, rollup and compact answers that get a shadow read.
	VerifySample float64
	// NoWarmers leaves dashboards and shapes in demand to be built when they miss.
	NoWarmers bool
	Autotune  Autotune
	// Manual starts no background work: the caller drains the queues, ticks the warmer and sweeps.
	Manual bool
	// AdminKey replaces the stored admin key, unless it is empty.
	AdminKey string
	// MetricsKey reads /metrics, unless it is empty.
	MetricsKey string
	Limits     admission.Limits
	// BodyMemory bounds the bytes of the request bodies in memory, unless it is zero for the default.
	BodyMemory int64
	// GeoIP is the path of an .mmdb file, or empty to locate no address.
	GeoIP   string
	Proxies capture.Proxies
	Version string
	Log     *slog.Logger
}

// App is a Griddle that is ready to serve. Its Server has every service.
type App struct {
	*server.Server
	// MadeAdminKey is the admin key if this start had to make one, else empty.
	MadeAdminKey string
	Warmer       *warmer.Warmer
	Compactor    *warmer.Compactor
	IndexReader  *read.Reader
	IndexWriter  *write.Writer

	manual bool
	// closers run in reverse, so that a service outlives those that use it.
	closers []func() error
}

// Open starts Griddle on the embedded engine, with its data in dir. Progress is
// told of the engine's download on a first run.
func Open(ctx context.Context, dir string, progress io.Writer, config Config) (*App, error) {
	db, err := embedded.Open(ctx, embedded.Options{Dir: dir, Progress: progress})
	if err != nil {
		return nil, err
	}
	return Owning(ctx, db, config)
}

// Owning is New with a database that closes with the App.
func Owning(ctx context.Context, db clickhouse.DB, config Config) (*App, error) {
	a, err := New(ctx, db, config)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	a.closers = slices.Insert(a.closers, 0, db.Close)
	return a, nil
}

// New starts Griddle on a database that the caller closes after the App.
func New(ctx context.Context, db clickhouse.DB, config Config) (*App, error) {
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	config.Limits = config.Limits.OrDefault()
	if err := backup.CheckRestored(ctx, db); err != nil {
		return nil, err
	}
	if err := schema.Migrate(ctx, db); err != nil {
		return nil, err
	}
	gate := &rebuild.Gate{DB: db}
	rebuilds := rebuild.NewManager(gate, tableUse, config.Log)
	a := &App{manual: config.Manual}
	a.onClose(rebuilds.Close)
	if err := rebuilds.Resume(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("resume rebuilds: %w", err), a.Close())
	}
	db = admission.Limited{DB: gate}
	projects, err := project.Open(ctx, db)
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	if err := event.BackfillSources(ctx, gate, projects.ListsHost, config.Log); err != nil {
		return nil, errors.Join(fmt.Errorf("work out the sources of stored events: %w", err), a.Close())
	}
	if err := a.wire(db, projects, config); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	a.Rebuilds = rebuilds
	// One project that cannot be erased must not keep the others from being served.
	if err := projects.FinishDeletions(ctx, a.Erasers); err != nil {
		config.Log.ErrorContext(ctx, "a deletion is left for the next start", "error", err)
	}
	if err := a.inEachProject(ctx, a.Profiles.FinishErasures); err != nil {
		config.Log.ErrorContext(ctx, "an erasure is left for the background", "error", err)
	}
	// This comes last, so that no later failure can lose a key that is shown only once.
	if a.MadeAdminKey, err = projects.SetAdminKey(ctx, config.AdminKey); err != nil {
		return nil, errors.Join(fmt.Errorf("set the admin key: %w", err), a.Close())
	}
	return a, nil
}

// Close finishes pending work and stops every service. Serving must have ended.
func (a *App) Close() error {
	var failures []error
	for _, closeService := range slices.Backward(a.closers) {
		failures = append(failures, closeService())
	}
	a.closers = nil
	return errors.Join(failures...)
}

// onClose has Close run stop before anything that was registered earlier.
func (a *App) onClose(stop func()) {
	a.closers = append(a.closers, func() error {
		stop()
		return nil
	})
}
