package calendar

import (
	"fmt"
	"time"
)

const (
	hourMillis = int64(time.Hour / time.Millisecond)
	dayMillis  = 24 * hourMillis
)

// Grid is an interval laid over a zone.
//
// Every bucket has a label, which SQL can compute from a timestamp and the
// zone's offsets alone, so the engine's own zone rules never take part. It is
// the bucket's start in milliseconds: as an instant where the interval Repeats,
// else on the wall clock.
type Grid struct {
	Interval Interval
	Zone     *time.Location
}

// Bucket is one cell of a grid, whole.
type Bucket struct {
	Window
	Label int64
}

// Label names the bucket that holds t.
func (g Grid) Label(t time.Time) int64 { return g.label(t.UnixMilli()) }

func (g Grid) label(instant int64) int64 {
	period := periodAt(g.Zone, instant)
	start, _ := g.Interval.bounds(instant + period.Offset)
	switch {
	case !g.Interval.Repeats():
		return start
	case !g.Interval.Ticks || start-period.Offset >= period.Start:
		return start - period.Offset
	case start >= period.Start+periodAt(g.Zone, period.Start-1).Offset:
		return period.Start
	default:
		return g.label(period.Start - 1)
	}
}

// Carried lists the periods that begin in a bucket whose label their own offset
// does not give: their starts, and those labels. Only a Ticks grid has any.
func (g Grid) Carried(periods []Period) (starts, labels []int64) {
	for _, period := range periods {
		if !g.Interval.Ticks || period.Start == -forever {
			continue
		}
		start, _ := g.Interval.bounds(period.Start + period.Offset)
		if label := g.label(period.Start); label != start-period.Offset {
			starts, labels = append(starts, period.Start), append(labels, label)
		}
	}
	return starts, labels
}

// Start is the instant at which the bucket with that label begins.
func (g Grid) Start(label int64) time.Time {
	if g.Interval.Repeats() {
		return time.UnixMilli(label).In(g.Zone)
	}
	return time.UnixMilli(firstInstant(g.Zone, label)).In(g.Zone)
}

// At is the bucket that holds t.
func (g Grid) At(t time.Time) Bucket {
	label := g.Label(t)
	start, end := t.UnixMilli(), t.UnixMilli()
	for g.label(start-1) == label {
		start, _ = g.stretch(start - 1)
	}
	for g.label(end) == label {
		_, end = g.stretch(end)
	}
	return Bucket{Window{time.UnixMilli(start).In(g.Zone), time.UnixMilli(end).In(g.Zone)}, label}
}

// stretch is the part of instant's bucket in which the offset stays the same.
func (g Grid) stretch(instant int64) (start, end int64) {
	period := periodAt(g.Zone, instant)
	start, end = g.Interval.bounds(instant + period.Offset)
	return max(start-period.Offset, period.Start), min(end-period.Offset, period.End)
}

// Buckets lists the buckets that w touches, or fails if there are over limit.
func (g Grid) Buckets(w Window, limit int) ([]Bucket, error) {
	var buckets []Bucket
	seen := map[int64]bool{}
	for t := w.From; t.Before(w.To); {
		bucket := g.At(t)
		t = bucket.To
		// A clock set back across midnight returns to a day that is already listed.
		if seen[bucket.Label] {
			continue
		}
		if len(buckets) == limit {
			return nil, fmt.Errorf("the window holds more than %d buckets", limit)
		}
		seen[bucket.Label] = true
		buckets = append(buckets, bucket)
	}
	return buckets, nil
}

func floorMod(value, modulus int64) int64 { return (value%modulus + modulus) % modulus }
