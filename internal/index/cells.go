package index

import (
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/griddlehq/griddle/internal/calendar"
)

const hourMillis = int64(time.Hour / time.Millisecond)

// tally sums up rows. A row never changes, and a new one has a higher sequence
// number than any that it replaces, so other rows never give the same tally.
type tally struct{ rows, seqSum uint64 }

func (t tally) plus(other tally) tally  { return tally{t.rows + other.rows, t.seqSum + other.seqSum} }
func (t tally) minus(other tally) tally { return tally{t.rows - other.rows, t.seqSum - other.seqSum} }

// cells are the hours in which an index has rows, in order. They are read from
// the table once, and then kept in step with each commit.
type cells []cell

type cell struct {
	// hour is in Unix milliseconds.
	hour int64
	// through includes all earlier hours, so that any window takes two look-ups.
	through tally
}

func hourOf(millis int64) int64 { return millis - (millis%hourMillis+hourMillis)%hourMillis }

func (c cells) total() tally {
	if len(c) == 0 {
		return tally{}
	}
	return c[len(c)-1].through
}

// before gives the hours that start before an instant.
func (c cells) before(millis int64) cells {
	return c[:sort.Search(len(c), func(i int) bool { return c[i].hour >= millis })]
}

// within sums the hours that a window touches.
func (c cells) within(window calendar.Window) tally {
	if window.Empty() {
		return tally{}
	}
	return c.before(window.To.UnixMilli()).total().minus(c.before(hourOf(window.From.UnixMilli())).total())
}

// extent spans the hours that start at or after an instant.
func (c cells) extent(from int64) calendar.Window {
	if c = c[len(c.before(from)):]; len(c) == 0 {
		return calendar.Window{}
	}
	return calendar.Window{From: time.UnixMilli(c[0].hour), To: time.UnixMilli(c[len(c)-1].hour + hourMillis)}
}

// with adds a change to each of some hours. A tally that has wrapped round takes rows away.
func (c cells) with(changes map[int64]tally) cells {
	hours := slices.Sorted(maps.Keys(changes))
	if len(hours) == 0 {
		return c
	}
	changed := slices.Clone(c.before(hours[0]))
	own := maps.Clone(changes)
	for i := len(changed); i < len(c); i++ {
		own[c[i].hour] = own[c[i].hour].plus(c[i].through.minus(c[:i].total()))
	}
	for _, hour := range slices.Sorted(maps.Keys(own)) {
		if own[hour].rows > 0 {
			changed = append(changed, cell{hour, changed.total().plus(own[hour])})
		}
	}
	return changed
}

// without drops the hours that start in [from, to).
func (c cells) without(from, to int64) cells {
	changes := map[int64]tally{}
	for i := len(c.before(from)); i < len(c.before(to)); i++ {
		changes[c[i].hour] = c[:i].total().minus(c[i].through)
	}
	return c.with(changes)
}
