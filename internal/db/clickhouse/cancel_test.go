package clickhouse_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// endless runs until it is killed, and uses almost no processor.
var endless = statement{
	SQL:      "SELECT sum(sleep(0.01)) FROM system.numbers",
	Tag:      "endless",
	Settings: clickhouse.Settings{"max_block_size": "1"},
}

// startEndless runs endless in each way that there is, and returns where their outcomes arrive.
func startEndless(ctx context.Context, db clickhouse.DB) []chan error {
	streamed := endless
	streamed.Stream = true
	var outcomes []chan error
	for _, run := range []func() error{
		func() error { return db.Exec(ctx, endless) },
		func() error { _, err := db.Query(ctx, endless, discard); return err },
		func() error { _, err := db.Query(ctx, streamed, discard); return err },
	} {
		outcome := make(chan error, 1)
		outcomes = append(outcomes, outcome)
		go func() { outcome <- run() }()
	}
	return outcomes
}

func countEndless(t *testing.T, db clickhouse.DB) uint64 {
	t.Helper()
	return values[uint64](t, db, statement{SQL: "SELECT count() FROM system.processes WHERE startsWith(Settings['log_comment'], 'endless')"})[0]
}

func awaitEndless(t *testing.T, db clickhouse.DB, want uint64) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); countEndless(t, db) != want; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d statements are running, want %d", countEndless(t, db), want)
		}
	}
}

func expectOutcomes(t *testing.T, outcomes []chan error, want error) {
	t.Helper()
	for i, outcome := range outcomes {
		if err := <-outcome; !errors.Is(err, want) {
			t.Errorf("statement %d: got %v, want %v", i, err, want)
		}
	}
}

func TestCancelKillsOnlyItsStatement(t *testing.T) {
	for name, open := range drivers {
		t.Run(name, func(t *testing.T) { cancelKillsOnlyItsStatement(t, open(t), open(t)) })
	}
}

func cancelKillsOnlyItsStatement(t *testing.T, db, observer clickhouse.DB) {
	ctx, cancel := context.WithCancel(t.Context())
	victims, bystanders := startEndless(ctx, db), startEndless(t.Context(), db)
	awaitEndless(t, observer, 6)

	cancel()
	expectOutcomes(t, victims, context.Canceled)
	if running := countEndless(t, observer); running != 3 {
		t.Errorf("%d statements are running, want the 3 that were not cancelled", running)
	}

	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	expectOutcomes(t, bystanders, clickhouse.ErrClosed)
	expectOutcomes(t, startEndless(t.Context(), db), clickhouse.ErrClosed)
	awaitEndless(t, observer, 0)
}

func TestCancelBeforeTheEngineListsTheStatement(t *testing.T) {
	onEachDriver(t, func(t *testing.T, db clickhouse.DB) {
		for delay := 10 * time.Microsecond; delay < 5*time.Millisecond; delay *= 2 {
			ctx, cancel := context.WithTimeout(t.Context(), delay)
			expectOutcomes(t, startEndless(ctx, db), context.DeadlineExceeded)
			cancel()
		}
	})
}
