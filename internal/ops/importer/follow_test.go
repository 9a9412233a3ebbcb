package importer

import (
	"context"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/store/event"
	"github.com/griddlehq/griddle/internal/store/ingest"
)

// follow starts an import. Its first function waits for the pages of new events, and the second ends it.
func follow(t *testing.T, opts Options, paths ...string) (want func(pages ...string), stop func() Summary) {
	ctx, cancel := context.WithCancel(t.Context())
	stored, ended, ids := make(chan string, 100), make(chan struct{}), map[string]bool{}
	var (
		summary Summary
		err     error
	)
	opts.Follow, opts.pollInterval = true, time.Millisecond
	go func() {
		defer close(ended)
		summary, err = Run(ctx, func(_ context.Context, events []event.Input) (receipt ingest.Receipt, _ error) {
			for i, in := range events {
				if !ids[in.ID] {
					ids[in.ID], receipt.Accepted = true, receipt.Accepted+1
					stored <- pages(events)[i]
				}
			}
			return receipt, nil
		}, paths, opts)
	}()
	want = func(pages ...string) {
		t.Helper()
		for _, page := range pages {
			select {
			case got := <-stored:
				same(t, got, page)
			case <-ended:
				t.Fatalf("the import ended before %s: %v", page, err)
			}
		}
	}
	return want, func() Summary {
		cancel()
		<-ended
		same(t, err, nil)
		return summary
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func appendTo(t *testing.T, path, text string) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	must(t, err)
	_, err = file.WriteString(text)
	must(t, err)
	must(t, file.Close())
}

func TestFollowAcrossRotations(t *testing.T) {
	half := view(2, "/c")
	path := save(t, "access.log", view(1, "/b")+half[:30])
	want, stop := follow(t, Options{}, path, save(t, "access.log.2.gz", gzipped(view(0, "/a"))))
	want("/a", "/b")
	appendTo(t, path, half[30:]+half)
	want("/c", "/c")

	// The log is renamed, and its writer goes on for a moment.
	must(t, os.Rename(path, path+".1"))
	appendTo(t, path+".1", view(3, "/d"))
	want("/d")
	appendTo(t, path, view(3, "/d")+view(4, "/e"))
	want("/d", "/e")

	// It is copied and truncated, and outgrows what was read.
	must(t, os.WriteFile(path+"-copy", []byte(view(3, "/d")+view(4, "/e")+view(5, "/f")), 0o600))
	must(t, os.WriteFile(path, []byte(strings.Repeat(view(6, "/g"), 4)), 0o600))
	want("/f", "/g", "/g", "/g", "/g")

	appendTo(t, path, view(0, "/slow"))
	want("/slow")

	summary := stop()
	same(t, []int{summary.Stored, summary.Rejected, summary.Unsorted, len(summary.Files)}, []int{13, 0, 0, 2})
}

func TestFollowAPipeThatStartsWithOtherLines(t *testing.T) {
	pipe, feed := io.Pipe()
	want, stop := follow(t, Options{Stdin: pipe}, "-")
	for _, text := range []string{"web-1 | starting\n", "web-1 | " + view(0, "/a")} {
		_, err := io.WriteString(feed, text)
		must(t, err)
	}
	want("/a")
	same(t, stop().Rejected, 1)
	must(t, feed.Close())
}

func TestFollowAnEmptyLogAndRefuseATable(t *testing.T) {
	path := save(t, "access.log", "")
	want, stop := follow(t, Options{}, path)
	appendTo(t, path, caddyLine+"\n")
	want("https://a.example/a?b=1")
	stop()
	wantError(t, importPaths(t.Context(), Options{Follow: true}, save(t, "table", cleanCSV)).err, "--follow reads")
}
