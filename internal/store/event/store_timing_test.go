package event_test

import (
	"fmt"
	"testing"

	"github.com/griddlehq/griddle/internal/db/schema/schematest"
	"github.com/griddlehq/griddle/internal/ops/traffic"
	"github.com/griddlehq/griddle/internal/store/event"
	"github.com/griddlehq/griddle/internal/store/ingest"
)

// An operation is one event. Making the events is part of the time.
func BenchmarkWrite(b *testing.B) {
	for _, size := range []int{1000, 50_000} {
		b.Run(fmt.Sprint("batch=", size), func(b *testing.B) {
			store := event.NewStore(schematest.New(b), event.Options{})
			defer store.Close()
			batches := make(chan []event.Input)
			done := make(chan error)
			// With two writers, one enriches while the other's rows are inserted.
			for range 2 {
				go func() {
					var failure error
					for batch := range batches {
						if _, err := store.Write(b.Context(), 1, batch); err != nil {
							failure = err
						}
					}
					done <- failure
				}()
			}
			b.ResetTimer()
			batch := make([]event.Input, 0, size)
			for in := range traffic.Generate(traffic.Options{Events: b.N, Days: 1 + b.N/220_000}) {
				if batch = append(batch, in); len(batch) == size {
					batches <- batch
					batch = make([]event.Input, 0, size)
				}
			}
			batches <- batch
			close(batches)
			for range 2 {
				if err := <-done; err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "events/s")
		})
	}
}

func BenchmarkDecode(b *testing.B) {
	var body []byte
	for in := range traffic.Generate(traffic.Options{Events: 1000, Days: 1}) {
		body = append(in.AppendJSON(body), '\n')
	}
	text := string(body)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		items, err := ingest.Split("application/x-ndjson", text)
		if err != nil {
			b.Fatal(err)
		}
		for _, item := range items {
			if _, err := event.Decode(item.JSON); err != nil {
				b.Fatal(err)
			}
		}
	}
}
