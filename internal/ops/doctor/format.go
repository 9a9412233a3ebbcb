package doctor

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

func number[N uint64 | float64 | int](n N) string { return humanize.Comma(int64(n)) }

func counted[N uint64 | float64 | int](n N, noun string) string {
	return number(n) + " " + english.PluralWord(int(n), noun, "")
}

func percent(share float64) string {
	if share > 0 && share < 0.1 {
		return fmt.Sprintf("%.2g%%", max(100*share, 0.001))
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

func duration(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

// listed writes "a", "a and b" or "a, b and c".
func listed[T fmt.Stringer](items []T) string {
	return english.WordSeries(mapped(items, T.String), "and")
}
