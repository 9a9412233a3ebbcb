package rebuild

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// state is all that a rebuild needs to go on.
type state struct {
	Status
	// Source is the UUID of the table that is being copied.
	Source string
	// Restore is the setting that was changed on it, as it was before.
	Restore setting
	// These must not change under the copy.
	Definition                uint64
	LastMutation, MutationSum int64

	PausesMerges, NeedsQuiet, Replicated bool
	// OneThread keeps rows in the order of their inserts.
	OneThread bool

	// Every block up to the watermark is copied or staged. While the phase is Copying, that
	// holds only for the partitions up to Through.
	watermark
	Through string
	// Staged means that the staging table's rows are counted as copied.
	Staged bool
}

// entry is a row of the journal.
type entry struct {
	seq   uint64
	state state
	age   time.Duration
	// beforeRestart means that ClickHouse has been started since.
	beforeRestart bool
}

const createLogSQL = `CREATE TABLE %s (seq UInt64, state String, at DateTime64(3, 'UTC') DEFAULT now64(3))
ENGINE = MergeTree ORDER BY seq SETTINGS fsync_after_insert = 1, fsync_part_directory = 1`

func (s session) lastEntry(ctx context.Context, log string) (last entry, err error) {
	var document string
	var ageMillis int64
	sql := "SELECT seq, state, dateDiff('millisecond', at, now64(3)), toBool(at < now() - uptime()) FROM " + sqlparse.QuoteName(log) + " ORDER BY seq DESC LIMIT 1"
	err = s.scan(ctx, statement("read", sql, nil), &last.seq, &document, &ageMillis, &last.beforeRestart)
	if clickhouse.HasCode(err, clickhouse.UnknownTable) {
		return last, ErrBusy
	}
	if err != nil || last.seq == 0 {
		return last, err
	}
	last.age = time.Duration(ageMillis) * time.Millisecond
	return last, json.Unmarshal([]byte(document), &last.state)
}

// journal appends to a rebuild's log.
type journal struct {
	session
	log string

	mutex sync.Mutex
	seq   uint64
	// saved is the last state that is known to be in the log, or nil if a failed write has left that in doubt.
	saved []byte
}

func (j *journal) save(ctx context.Context, s state) error {
	document, err := json.Marshal(s)
	if err != nil {
		return err
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if err := j.append(ctx, "save", document); err != nil {
		j.saved = nil
		return fmt.Errorf("write the journal: %w", err)
	}
	j.saved = document
	return nil
}

// heartbeat writes the last state again.
func (j *journal) heartbeat(ctx context.Context) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.saved != nil {
		// If this fails, the lease runs out, and another may take over.
		_ = j.append(ctx, "lease", j.saved)
	}
}

func (j *journal) append(ctx context.Context, step string, document []byte) error {
	j.seq++
	sql := fmt.Sprintf("INSERT INTO %s (seq, state) SELECT %d, {state:String}", sqlparse.QuoteName(j.log), j.seq)
	return j.db.Exec(ctx, statement(step, sql, clickhouse.Params{"state": clickhouse.String(string(document))}))
}
