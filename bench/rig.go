package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/embedded"
	"github.com/griddlehq/griddle/internal/program/app"
	"github.com/griddlehq/griddle/internal/program/client"
	"github.com/griddlehq/griddle/internal/store/project"
)

const adminKey = "a-key-for-the-benchmark-alone"

// rigOptions are the flags that every benchmark has.
type rigOptions struct {
	data     string
	runs     int
	loadOnly bool
	// database is empty for the usual one.
	database string
	// through, if set, stands between the server and its database.
	through func(clickhouse.DB) clickhouse.DB
}

func addRigFlags(cmd *cobra.Command) *rigOptions {
	options := &rigOptions{}
	cmd.Flags().StringVar(&options.data, "data", "", "keep the data in this `DIR`, and use what is already there")
	cmd.Flags().IntVar(&options.runs, "runs", 5, "how often to time each query")
	cmd.Flags().BoolVar(&options.loadOnly, "load-only", false, "stop once --data is filled")
	return options
}

// rig is a whole server on loopback, whose engine a benchmark can also query directly.
type rig struct {
	*app.App
	rigOptions
	url    string
	client *client.Client
}

// withRig runs a benchmark on a server whose engine has its condition cache off.
func withRig(ctx context.Context, options rigOptions, benchmark func(*rig) error) (err error) {
	if options.data == "" {
		if options.data, err = os.MkdirTemp("", "griddle-bench-"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(options.data)) }()
	}
	db, err := embedded.Open(ctx, embedded.Options{
		Dir: options.data, Database: options.database, Progress: os.Stderr, Settings: clickhouse.Settings{"use_query_condition_cache": "0"},
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	var served clickhouse.DB = db
	if options.through != nil {
		served = options.through(db)
	}
	return serve(ctx, served, options, benchmark)
}

// serve runs a benchmark on a server in front of a database.
func serve(ctx context.Context, db clickhouse.DB, options rigOptions, benchmark func(*rig) error) (err error) {
	griddle, err := app.New(ctx, db, app.Config{
		NoWarmers: true,
		AdminKey:  adminKey, Log: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, griddle.Close()) }()
	server := httptest.NewServer(griddle)
	defer server.Close()

	r := &rig{App: griddle, rigOptions: options, url: server.URL}
	if r.client, err = client.New(server.URL, adminKey); err != nil {
		return err
	}
	return benchmark(r)
}

// beside runs a benchmark on a second server in the same engine, whose database is empty, and is dropped afterwards.
func (r *rig) beside(ctx context.Context, benchmark func(*rig) error) error {
	options := r.rigOptions
	options.database = "beside"
	drop := func() error { return r.DB.Exec(ctx, clickhouse.Statement{SQL: "DROP DATABASE IF EXISTS beside SYNC"}) }
	if err := drop(); err != nil {
		return err
	}
	return errors.Join(withRig(ctx, options, benchmark), drop())
}

// project finds a project, or makes it and has load fill it.
func (r *rig) project(ctx context.Context, name string, load func(project.Project) error) (project.Project, error) {
	if kept, found := r.Projects.Get(name); found {
		return kept, r.settle(ctx)
	}
	made, _, err := r.Projects.Create(ctx, name, "UTC")
	if err != nil {
		return project.Project{}, err
	}
	if err := load(made); err != nil {
		// The next run would take a half-filled project for a whole one.
		return project.Project{}, errors.Join(err, r.Projects.Delete(context.WithoutCancel(ctx), made.ID, r.Erasers))
	}
	return made, r.settle(ctx)
}

// settle waits for the engine to finish its merges, and to delete the parts that
// they replaced. Either would take a core from what is timed next.
func (r *rig) settle(ctx context.Context) error { return r.settleAbove(ctx, 0) }

// settleAbove leaves out the merges of fewer bytes.
func (r *rig) settleAbove(ctx context.Context, bytes uint64) error {
	const fewParts = 1000
	const sql = `SELECT assumeNotNull((SELECT count() FROM system.merges WHERE total_size_bytes_compressed >= {bytes:UInt64})),
		countIf(_state != 'Active') FROM system.parts`
	for quiet := 0; quiet < 3; quiet++ {
		time.Sleep(time.Second)
		var merges, replaced uint64
		if err := r.scan(ctx, sql, clickhouse.Params{"bytes": clickhouse.Uint(bytes)}, &merges, &replaced); err != nil {
			return err
		}
		if merges > 0 || replaced > fewParts {
			quiet = -1
		}
	}
	return nil
}

// scan reads the one row that sql gives.
func (r *rig) scan(ctx context.Context, sql string, params clickhouse.Params, destinations ...any) error {
	_, err := r.DB.Query(ctx, clickhouse.Statement{SQL: sql, Params: params, Tag: "bench"},
		func(row clickhouse.Row) error { return row.Scan(destinations...) })
	return err
}

// bytesOnDisk is the size of the tables whose names begin with prefix.
func (r *rig) bytesOnDisk(ctx context.Context, prefix string) (bytes uint64, err error) {
	const sql = `SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND database = currentDatabase() AND startsWith(table, {prefix:String})`
	err = r.scan(ctx, sql, clickhouse.Params{"prefix": clickhouse.String(prefix)}, &bytes)
	return bytes, err
}

// post calls one of a project's routes over HTTP.
func (r *rig) post(ctx context.Context, p project.Project, route string, request, reply any) error {
	if err := r.client.Call(ctx, http.MethodPost, client.ProjectPath(p.Name, route), request, reply); err != nil {
		return fmt.Errorf("%s: %w", route, err)
	}
	return nil
}
