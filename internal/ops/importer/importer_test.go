package importer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"

	"github.com/griddlehq/griddle/internal/store/event"
	"github.com/griddlehq/griddle/internal/store/ingest"
)

// result is what an import sent, and what it said.
type result struct {
	Summary
	events []event.Input
	err    error
}

func importPaths(ctx context.Context, opts Options, paths ...string) (r result) {
	r.Summary, r.err = Run(ctx, func(_ context.Context, events []event.Input) (ingest.Receipt, error) {
		r.events = append(r.events, events...)
		return ingest.Receipt{Accepted: len(events)}, nil
	}, paths, opts)
	return r
}

func importText(opts Options, content string) result {
	opts.Stdin = strings.NewReader(content)
	return importPaths(context.Background(), opts, "-")
}

// mustImport fails the test unless every record is an event.
func mustImport(t *testing.T, opts Options, content string) []event.Input {
	t.Helper()
	r := importText(opts, content)
	if r.err != nil || r.Rejected > 0 {
		t.Fatalf("error %v, rejections %v", r.err, r.Rejections)
	}
	return r.events
}

// spelled is each event as JSON, without its id and its former identity.
func spelled(events []event.Input) (lines []string) {
	for _, in := range events {
		in.ID, in.Properties = "", slices.Clone(in.Properties)
		in.Properties.Delete(formerProperty)
		lines = append(lines, string(in.AppendJSON(nil)))
	}
	return lines
}

func pages(events []event.Input) (urls []string) {
	for _, in := range events {
		urls = append(urls, in.Properties.Get(urlProperty).Text())
	}
	return urls
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func wantError(t *testing.T, err error, fragment string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), fragment) {
		t.Errorf("the error is %v, want one with %q", err, fragment)
	}
}

// wantRejections takes, for each rejected line, a fragment of the reason.
func wantRejections(t *testing.T, r result, want map[int]string) {
	t.Helper()
	if r.err != nil || len(r.Rejections) != len(want) || r.Rejected != len(want) {
		t.Fatalf("error %v and rejections %v, want %v", r.err, r.Rejections, want)
	}
	for _, rejection := range r.Rejections {
		if fragment, ok := want[rejection.Line]; !ok || !strings.Contains(rejection.Reason, fragment) {
			t.Errorf("rejected %+v, want %v", rejection, want)
		}
	}
}

func gzipped(content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, content)
	_ = w.Close()
	return out.String()
}

func save(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

var logStart = time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)

func view(second int, page string) string {
	at := logStart.Add(time.Duration(second) * time.Second).Format(logTimeLayout)
	return fmt.Sprintf(`192.0.2.1 - - [%s] "GET %s HTTP/1.1" 200 5 "-" "Firefox"`+"\n", at, page)
}

func TestIDsComeFromContentAndOccurrence(t *testing.T) {
	log := view(1, "/a") + view(1, "/a") + view(0, "/b") + view(1, "/a")
	want := mustImport(t, Options{}, log)
	ids := map[string]bool{}
	for _, in := range want {
		ids[in.ID] = true
	}
	same(t, len(ids), 4)

	encoder, _ := zstd.NewWriter(nil)
	for name, content := range map[string]string{
		"renamed":        log,
		"gzip":           gzipped(log),
		"gzip in parts":  gzipped(log[:100]) + gzipped(log[100:]),
		"zstd":           string(encoder.EncodeAll([]byte(log), nil)),
		"CRLF":           strings.ReplaceAll(log, "\n", "\r\n"),
		"CR":             strings.ReplaceAll(log, "\n", "\r"),
		"BOM and blanks": "\uFEFF" + strings.ReplaceAll(log, "\n", " \n\n"),
		"no last LF":     strings.TrimSpace(log),
		"grown":          log + view(1, "/a") + view(2, "/c"),
	} {
		t.Run(name, func(t *testing.T) {
			r := importPaths(t.Context(), Options{}, save(t, name, content))
			if r.err != nil || len(r.events) < len(want) {
				t.Fatalf("%d events and error %v", len(r.events), r.err)
			}
			same(t, r.events[:len(want)], want)
		})
	}
}

func TestOrderDoesNotDependOnBatchSize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		type hit struct{ second, place int }
		var hits []hit
		var log strings.Builder
		for i, late := range rapid.SliceOfN(rapid.IntRange(0, 5), 1, 60).Draw(t, "lateness") {
			hits = append(hits, hit{i/2 - late, i})
			log.WriteString(view(i/2-late, fmt.Sprint("/", i)))
		}
		slices.SortStableFunc(hits, func(a, b hit) int { return a.second - b.second })
		var want []string
		for _, h := range hits {
			want = append(want, fmt.Sprint("/", h.place))
		}
		r := importText(Options{batchEvents: rapid.IntRange(1, 20).Draw(t, "batch"), reorderEvents: 12}, log.String())
		if got := pages(r.events); !slices.Equal(got, want) || r.Unsorted > 0 {
			t.Fatalf("got %v with %d unsorted, want %v", got, r.Unsorted, want)
		}
	})
}

func TestEventsBeyondTheReorderBufferAreCounted(t *testing.T) {
	r := importText(Options{reorderEvents: 1}, view(5, "/a")+view(6, "/b")+view(7, "/c")+view(0, "/late"))
	same(t, []int{r.Stored, r.Unsorted}, []int{4, 1})
}

func TestTheFirstOfAnIDStaysFirst(t *testing.T) {
	events := mustImport(t, Options{}, `{"id":"x","event":"e","distinct_id":"u","timestamp":"2026-03-01T10:05:00Z","try":"first"}
{"id":"x","event":"e","distinct_id":"u","timestamp":"2026-03-01T10:00:00Z","try":"retry"}
{"id":"x","event":"other","distinct_id":"u","timestamp":"2026-03-01T10:01:00Z"}`)
	same(t, []string{events[0].Event, events[1].Properties.Get("try").Text()}, []string{"other", "first"})
}

func TestFilesAreMergedByTime(t *testing.T) {
	paths := []string{save(t, "new", view(900, "/900")), save(t, "a", view(0, "/0")+view(2, "/2")+view(4, "/4"))}
	want := []string{"/0", "/1", "/2", "/3", "/4"}
	for second := 100; second < 100+maxOpenFiles+3; second++ {
		paths = slices.Insert(paths, 1, save(t, "rotated", view(second, fmt.Sprint("/", second))))
		want = append(want, fmt.Sprint("/", second))
	}
	paths = append(paths, save(t, "b", "junk\n"+view(1, "/1")+view(3, "/3")), save(t, "empty", ""))

	var last Progress
	r := importPaths(t.Context(), Options{reorderEvents: 1, Progress: func(p Progress) { last = p }}, paths...)
	wantRejections(t, r, map[int]string{1: "not an access log line"})
	same(t, pages(r.events), append(want, "/900"))
	same(t, []time.Time{r.First, r.Last}, []time.Time{logStart, logStart.Add(900 * time.Second)})
	if last.Total == 0 || last.Done != last.Total || last.Events != len(r.events) {
		t.Errorf("the last progress is %+v", last)
	}
}

func TestAnUnreadableFileStopsTheImportBeforeItStarts(t *testing.T) {
	good := save(t, "good.log", view(0, "/"))
	for path, fragment := range map[string]string{
		filepath.Join(t.TempDir(), "absent"):                       "absent: no such file",
		t.TempDir():                                                "is a directory",
		save(t, "zip", "PK\x03\x04more"):                           "damaged or cut short",
		save(t, "book", zipped("[Content_Types].xml", "<Types/>")): "save it as CSV",
		save(t, "prose", "Dear reader,\n"):                         "not an access log, JSON, or CSV",
		save(t, "binary", "\x7fELF\x00\x00."):                      "not text",
		save(t, "parquet", "PAR1 and no end"):                      "damaged or cut short",
	} {
		r := importPaths(t.Context(), Options{}, good, path)
		wantError(t, r.err, fragment)
		same(t, len(r.events), 0)
	}
}

func TestACutArchiveGivesItsWholeLinesAndAnError(t *testing.T) {
	var log strings.Builder
	for i := range 3000 {
		log.WriteString(view(i, fmt.Sprint("/", i*i)))
	}
	whole, archive := mustImport(t, Options{}, log.String()), gzipped(log.String())
	r := importText(Options{}, archive[:len(archive)*3/4])
	wantError(t, r.err, "damaged or cut short")
	if len(r.events) == 0 || r.Rejected > 0 {
		t.Fatalf("%d events, rejections %v", len(r.events), r.Rejections)
	}
	same(t, r.events[len(r.events)-1], whole[len(r.events)-1])
}

func TestTheSinksRejectionsGetTheirLines(t *testing.T) {
	summary, err := Run(t.Context(), func(_ context.Context, events []event.Input) (receipt ingest.Receipt, _ error) {
		receipt.Reject(1, errors.New("too old"))
		receipt.Duplicates = len(events) - 1
		return receipt, nil
	}, []string{"-"}, Options{Stdin: strings.NewReader(view(9, "/") + "\n" + view(0, "/old") + view(5, "/a.css"))})
	same(t, err, nil)
	same(t, summary.String(), `Stored               0  from 2026-03-01 10:00:09 to 2026-03-01 10:00:09 UTC
Duplicates           1
Skipped              1  not a page
Rejected             1
  standard input, line 3: too old
`)
}

func TestRejectionsAreAllCountedAndTheFirstListed(t *testing.T) {
	r := importText(Options{Format: AccessLog}, strings.Repeat("junk\n", 3*maxRejections))
	same(t, []int{r.Rejected, len(r.Rejections), r.Rejections[maxRejections-1].Line}, []int{3 * maxRejections, maxRejections, maxRejections})
}

func TestAQuietPipeDoesNotHoldUpTheEnd(t *testing.T) {
	quiet, feed := io.Pipe()
	defer func() { _ = feed.Close() }()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if r := importPaths(ctx, Options{Stdin: quiet}, "-"); !errors.Is(r.err, context.Canceled) {
		t.Errorf("the error is %v", r.err)
	}

	refused := errors.New("refused")
	busy := io.MultiReader(strings.NewReader(strings.Repeat(view(0, "/"), 5000)), quiet)
	_, err := Run(t.Context(), func(context.Context, []event.Input) (ingest.Receipt, error) {
		return ingest.Receipt{}, refused
	}, []string{"-"}, Options{Stdin: busy, reorderEvents: 1, batchEvents: 4000})
	if !errors.Is(err, refused) {
		t.Errorf("the error is %v", err)
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	for flag, opts := range map[string]Options{
		"--format": {Format: "xml"}, "--date-order": {DateOrder: "ymd"}, "--decimal": {Decimal: "dot"},
		"--log-format": {LogFormat: "%h"}, "--encoding": {Encoding: "runes"}, "--host": {Host: "shop.example/blog"},
	} {
		wantError(t, importText(opts, "").err, flag)
	}
}
