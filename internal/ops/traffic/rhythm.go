package traffic

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// rhythm spreads traffic over a period: by the hour of the day, by the day of
// the week, with slow growth, and with the odd day on which a post does well.
type rhythm struct {
	start time.Time
	// before[h] is the traffic before the period's hour h; the last is all of it.
	before []float64
}

func newRhythm(random *rand.Rand, end time.Time, days int) rhythm {
	const (
		busiestHour = 15 // UTC, when Europe and America are both at work
		spikeChance = 1.0 / (24 * 25)
	)
	hours := 24 * days
	r := rhythm{start: end.Add(-time.Duration(hours) * time.Hour).UTC(), before: make([]float64, 1, hours+1)}
	mood, spike := 0.0, 0.0
	for h := range hours {
		now := r.start.Add(time.Duration(h) * time.Hour)
		daily := 1 + 0.6*math.Cos(2*math.Pi*float64(now.Hour()-busiestHour)/24)
		weekly := [...]float64{0.62, 1.05, 1.12, 1.1, 1.04, 0.92, 0.58}[now.Weekday()]
		growth := 1 + 0.4*float64(h)/float64(hours)
		mood = 0.95*mood + 0.025*random.NormFloat64()
		if spike *= 0.93; random.Float64() < spikeChance {
			spike += 1.2
		}
		r.before = append(r.before, r.before[h]+daily*weekly*growth*math.Exp(mood)*(1+spike))
	}
	return r
}

// at is the instant, in Unix milliseconds, by which a share in [0, 1) of the traffic has come.
func (r rhythm) at(share float64) int64 {
	const millisPerHour = 3_600_000
	hours := len(r.before) - 1
	amount := share * r.before[hours]
	next, _ := slices.BinarySearch(r.before, amount)
	hour := max(next-1, 0)
	within := (amount - r.before[hour]) / (r.before[hour+1] - r.before[hour])
	return r.start.UnixMilli() + min(int64((float64(hour)+within)*millisPerHour), int64(hours)*millisPerHour-1)
}
