package attach

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/safely"
	"github.com/griddlehq/griddle/internal/sqlast"
)

const (
	// livelyFor is how long after one new part another is expected.
	livelyFor = 30 * time.Second
	// insertedSuffix ends the name of a part that no merge or mutation has touched.
	insertedSuffix = "_0"
)

// glance surveys the newly inserted parts while they are being listed, which spares
// the read of a lively table a round trip. The function that it gives waits for it,
// and stores what it found of the parts. Whatever it misses is surveyed as usual.
func (l *ledger) glance(ctx context.Context, t *table) func(*state) {
	l.mutex.Lock()
	lively, known := time.Since(l.lastInsert) < livelyFor, []string{}
	for _, p := range l.latest.parts {
		if strings.HasSuffix(p.name, insertedSuffix) {
			known = append(known, p.name)
		}
	}
	l.mutex.Unlock()
	if !lively {
		return func(*state) {}
	}

	tallies, done := l.likely(), make(chan struct{})
	var found map[string][]map[int64]cell
	go func() {
		defer close(done)
		inserted := sqlast.And(
			sqlast.Call("endsWith", partColumn, sqlast.Bind(clickhouse.String(insertedSuffix))),
			sqlast.Not(sqlast.Op(partColumn, sqlast.In, sqlast.Bind(clickhouse.Strings(known)))))
		// A failure, as at a large insert, is no loss: the survey that follows reports any that lasts.
		_ = safely.Run(func() (err error) {
			found, err = t.sumByHour(ctx, l.db, hourlySums{
				tag: "attach/glance", group: partColumn, where: inserted, tallies: tallies,
				limits: clickhouse.Settings{"max_rows_to_read": strconv.Itoa(quickRows)},
			})
			return err
		})
	}()
	return func(s *state) {
		<-done
		for _, p := range s.parts {
			// A patch that the listing saw may have come after the glance.
			if cells := found[p.name]; cells != nil && s.opaque == "" && p.patches == "" {
				l.store(p, s.life, tallies, cells)
			}
		}
	}
}
