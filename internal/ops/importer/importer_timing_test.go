package importer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/ops/exporter"
	"github.com/griddlehq/griddle/internal/store/event"
)

func BenchmarkRead(b *testing.B) {
	const count = 20_000
	var log strings.Builder
	for i := range count {
		log.WriteString(view(i, fmt.Sprint("/blog/post-", i, "?utm_source=newsletter")))
	}
	events := importText(Options{}, log.String()).events
	read := func(name, content string) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if r := importText(Options{}, content); r.Stored != count {
					b.Fatalf("error %v\n%s", r.err, r.Summary)
				}
			}
			b.ReportMetric(float64(count*b.N)/b.Elapsed().Seconds(), "events/s")
		})
	}
	read("log", log.String())
	for _, format := range []exporter.Format{exporter.NDJSON, exporter.CSV, exporter.Parquet} {
		var file strings.Builder
		if _, err := exporter.Write(&file, format, func(yield func(event.Input, error) bool) {
			for i := 0; i < count && yield(events[i], nil); i++ {
			}
		}); err != nil {
			b.Fatal(err)
		}
		read(string(format), file.String())
	}
}
