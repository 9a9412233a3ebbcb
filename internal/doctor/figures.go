package doctor

import (
	"fmt"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var english = message.NewPrinter(language.English)

func number[N uint64 | float64 | int](n N) string { return english.Sprintf("%d", uint64(n)) }

func counted[N uint64 | float64 | int](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return number(n) + " " + noun + "s"
}

func percent(share float64) string {
	if share > 0 && share < 0.1 {
		return fmt.Sprintf("%.2g%%", max(100*share, 0.001))
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

var sizeUnits = []string{"B", "KiB", "MiB", "GiB", "TiB"}

func size(bytes uint64) string {
	value, units := float64(bytes), sizeUnits
	if bytes < 1024 {
		return fmt.Sprint(bytes, " B")
	}
	for value >= 1024 && len(units) > 1 {
		value, units = value/1024, units[1:]
	}
	return fmt.Sprintf("%.1f %s", value, units[0])
}

func duration(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return english.Sprintf("%.1f s", d.Seconds())
}

// listed writes "a", "a and b" or "a, b and c".
func listed[T fmt.Stringer](items []T) string {
	texts := mapped(items, T.String)
	if last := len(texts) - 1; last > 0 {
		return strings.Join(texts[:last], ", ") + " and " + texts[last]
	}
	return strings.Join(texts, "")
}
