package parts

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/griddlehq/griddle/internal/base/safely"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/engine/mvcc"
	"github.com/griddlehq/griddle/internal/store/attach/schema"
)

const (
	// busyFor is how long after one new part another is expected.
	busyFor = 30 * time.Second
	// insertedSuffix ends the name of a part that no merge or mutation has touched.
	insertedSuffix = "_0"
)

// prefetch scans the newly inserted parts while they are being listed, which spares
// the read of a busy table a round trip. The function that it gives waits for it,
// and stores what it found of the parts. Whatever it misses is scanned as usual.
func (tr *Tracker) prefetch(ctx context.Context, t *schema.Table) func(*Snapshot) {
	tr.mutex.Lock()
	busy, known := time.Since(tr.lastInsert) < busyFor, []string{}
	for _, p := range tr.latest.parts {
		if strings.HasSuffix(p.name, insertedSuffix) {
			known = append(known, p.name)
		}
	}
	tr.mutex.Unlock()
	if !busy {
		return func(*Snapshot) {}
	}

	sums, done := append(baseSums(t)[1:], tr.likely()...), make(chan struct{})
	var found map[string][][]mvcc.Cell
	go func() {
		defer close(done)
		inserted := sqlast.And(sqlast.Call("endsWith", schema.PartColumn, sqlast.Bind(clickhouse.String(insertedSuffix))), sqlast.Not(isOneOf(known)))
		// A failure, as at a large insert, is no loss: the scan that follows reports any that lasts.
		_ = safely.Run(func() (err error) {
			found, err = sumByHour(ctx, tr.db, t, hourlySums{
				tag: "attach/prefetch", byPart: true, where: inserted, sums: sums,
				limits: clickhouse.Settings{"max_rows_to_read": strconv.Itoa(quickRows)},
			})
			return err
		})
	}()
	return func(s *Snapshot) {
		<-done
		for _, p := range s.parts {
			// A patch that the listing saw may have come after the prefetch.
			if cells := found[p.id()]; cells != nil && p.patches == "" {
				s.store(p, sums, cells)
			}
		}
	}
}
