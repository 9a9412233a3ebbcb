package server_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/ops/exporter"
	"github.com/griddlehq/griddle/internal/ops/importer"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
	"github.com/griddlehq/griddle/internal/program/client"
	"github.com/griddlehq/griddle/internal/store/event"
	"github.com/griddlehq/griddle/internal/store/ingest"
)

func importFile(t *testing.T, s *apptest.Server, p *apptest.Project, content string) importer.Summary {
	t.Helper()
	summary, err := importer.Run(t.Context(), func(ctx context.Context, events []event.Input) (ingest.Receipt, error) {
		return s.Client(p.Keys.Write).ImportEvents(ctx, p.Name, events)
	}, []string{"-"}, importer.Options{Stdin: strings.NewReader(content), Host: "shop.example"})
	if err != nil || summary.Rejected > 0 {
		t.Fatalf("error %v\n%s", err, summary)
	}
	return summary
}

func exportFile(t *testing.T, s *apptest.Server, p *apptest.Project, format exporter.Format) string {
	t.Helper()
	var out bytes.Buffer
	if _, err := exporter.Write(&out, format, s.Client(p.Keys.Read).ExportEvents(t.Context(), p.Name, client.ExportWindow{})); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

const accessLog = `192.0.2.1 - - [01/Mar/2026:10:40:00 +0000] "GET /z HTTP/1.1" 200 5 "https://www.shop.example/a" "Firefox"
192.0.2.1 - - [01/Mar/2026:10:00:00 +0000] "GET /b HTTP/1.1" 200 5 "https://news.example/" "Firefox"
192.0.2.1 - - [01/Mar/2026:10:00:00 +0000] "GET /a HTTP/1.1" 200 5 "-" "Firefox"
192.0.2.1 - - [01/Mar/2026:10:00:00 +0000] "GET /a HTTP/1.1" 200 5 "-" "Firefox"
192.0.2.1 - - [01/Mar/2026:10:20:00 +0000] "GET /c HTTP/1.1" 200 5 "-" "Firefox"
192.0.2.2 - - [01/Mar/2026:10:20:00 +0000] "GET /d HTTP/1.1" 200 5 "-" "Firefox"
`

func TestImportAnAccessLog(t *testing.T) {
	s := apptest.New(t)
	shop, other := s.NewProject("shop"), s.NewProject("other")
	if first := importFile(t, s, shop, accessLog); first.Stored != 6 {
		t.Errorf("the first import:\n%s", first)
	}
	grown := accessLog + `192.0.2.1 - - [01/Mar/2026:10:41:00 +0000] "GET /e HTTP/1.1" 200 5 "-" "Firefox"` + "\n"
	if again := importFile(t, s, shop, grown); again.Stored != 1 || again.Duplicates != 6 {
		t.Errorf("the second import:\n%s", again)
	}
	importFile(t, s, other, accessLog)
	elsewhere := exportFile(t, s, other, exporter.NDJSON)

	var pages string
	visitors, sessions := map[string]bool{}, map[string]bool{}
	for in, err := range s.Client(shop.Keys.Read).ExportEvents(t.Context(), shop.Name, client.ExportWindow{}) {
		if err != nil {
			t.Fatal(err)
		}
		pages += in.Properties.Get("$pathname").Text()
		visitors[in.DistinctID], sessions[in.SessionID] = true, true
		if strings.Contains(string(in.AppendJSON(nil)), "192.0.2.") || strings.Contains(elsewhere, in.ID) || strings.Contains(elsewhere, in.DistinctID) {
			t.Errorf("the address is kept, or hashed without the project's salt: %+v", in)
		}
	}
	if pages != "/b/a/a/c/d/z/e" || len(visitors) != 2 || len(sessions) != 2 {
		t.Errorf("pages %s, %d visitors, %d sessions", pages, len(visitors), len(sessions))
	}
}

func TestFilesThatWereReadDifferentlyAddNothingTwice(t *testing.T) {
	s := apptest.New(t)
	archive, err := txtar.ParseFile("testdata/imported.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for pair := range slices.Chunk(archive.Files, 2) {
		name, content, sent := strings.ReplaceAll(pair[0].Name, ".", "-"), string(pair[0].Data), string(pair[1].Data)
		count, kept, fresh := strings.Count(sent, "\n"), s.NewProject(name), s.NewProject("fresh-"+name)
		kept.Call(http.MethodPost, "/import", sent, "Content-Type", "application/x-ndjson").Want(http.StatusOK, fmt.Sprintf(`"accepted":%d`, count))
		if again := importFile(t, s, kept, content); again.Stored != 0 || again.Duplicates != count {
			t.Errorf("%s again:\n%s", name, again)
		}
		lines := strings.SplitAfter(content, "\n")
		later := strings.NewReplacer("10:00:00", "10:00:01", "1772359200", "1772359201", "3,", "4,", `"m"`, `"n"`).Replace(lines[len(lines)-2])
		if grown := importFile(t, s, kept, content+later); grown.Stored != 1 {
			t.Errorf("%s grown:\n%s", name, grown)
		}
		if first := importFile(t, s, fresh, content); first.Stored != count {
			t.Errorf("%s into an empty project:\n%s", name, first)
		}
		if stored := exportFile(t, s, fresh, exporter.NDJSON); strings.Contains(stored, "192.0.2.") || strings.Contains(stored, "former") {
			t.Errorf("%s keeps an address or a former identity:\n%s", name, stored)
		}
	}
}

func TestExportsRoundTrip(t *testing.T) {
	s := apptest.New(t)
	origin := s.NewProject("origin")
	var sent []event.Input
	for i, text := range []string{
		"plain", " padded ", "a,b;c\td|e", `"quoted"`, "two\r\nlines\n", "=1+1", "'=1+1", "-5", "007", "12.0", "1.23457E+18", "true",
		"nul\x00", `back\slash`, "e\u0301\u00a0😀\u2028", "<b>&amp;", "\uFEFF", "id", exporter.FailureMark,
	} {
		sent = append(sent, event.Input{
			ID: text, Event: text, DistinctID: text, SessionID: text, Timestamp: time.UnixMilli(1772359200000 + int64(i/3)),
			Properties: event.Properties{
				{Name: "p" + text, Value: event.Text(text)}, {Name: "$current_url", Value: event.Text("/" + text)},
				{Name: "big", Value: "18446744073709551615"}, {Name: "exact", Value: "1.10"}, {Name: "digits", Value: `"12"`},
				{Name: "none", Value: "null"}, {Name: "empty", Value: `""`}, {Name: "", Value: "false"},
				{Name: "tree", Value: `{"z":[1,{"a":null}],"a":{}}`}, {Name: "timestamp", Value: `"a property"`},
			},
		})
	}
	if receipt, err := s.Client(origin.Keys.Write).ImportEvents(t.Context(), origin.Name, sent); err != nil || receipt.Accepted != len(sent) {
		t.Fatalf("receipt %+v, error %v", receipt, err)
	}
	stored := len(sent) + importFile(t, s, origin, accessLog).Stored
	want := exportFile(t, s, origin, exporter.NDJSON)

	for _, format := range exporter.Formats {
		t.Run(string(format), func(t *testing.T) {
			file, clone := exportFile(t, s, origin, format), s.NewProject(string(format))
			importFile(t, s, clone, file)
			got := exportFile(t, s, clone, exporter.NDJSON)
			if format == exporter.Spreadsheet {
				got = strings.ReplaceAll(got, `\u003b`, ";") // the same JSON, in that format's spelling
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-origin +clone):\n%s", diff)
			}
			if again := importFile(t, s, origin, file); again.Stored != 0 || again.Duplicates != stored {
				t.Errorf("into its own project:\n%s", again)
			}
			importFile(t, s, clone, exportFile(t, s, s.NewProject("empty-"+string(format)), format))
		})
	}
}

func TestTransferRoutes(t *testing.T) {
	s := apptest.New(t)
	shop := s.NewProject("shop")
	shop.Call(http.MethodPost, "/import", "{\n\n"+`{"event":"no visitor"}
{"event":"a","timestamp":"2026-03-01T14:59:59Z","properties":{"$ip":"192.0.2.1"}}
{"event":"b","timestamp":"2026-03-01T15:00:00Z","distinct_id":"u"}`, "Content-Type", "application/x-ndjson").
		Want(http.StatusOK, `"accepted":2`, `"line":1,"reason":"not valid JSON"`, `"line":3,"reason":"distinct_id is required"`)

	export := func(query string) apptest.Reply { return shop.Call(http.MethodGet, "/export?"+query, nil) }
	export("from=2026-03-02&timezone=Asia/Tokyo").Want(http.StatusOK, `"event":"b"`, `{"exported":1}`)
	export("to=2026-03-01T15:00:00Z").Want(http.StatusOK, `"event":"a"`, `{"exported":1}`)
	export("from=2026-03-02").Want(http.StatusOK, `{"exported":0}`)
	export("from=soon").Want(http.StatusUnprocessableEntity, "from: ", `"location":"query.from"`)
	export("from=2026-03-02&to=2026-03-01").Want(http.StatusUnprocessableEntity, "to: ")
	export("timezone=Mars").Want(http.StatusUnprocessableEntity, "timezone: ")

	for _, key := range []string{shop.Keys.Capture, shop.Keys.Write, shop.ShareLink(), shop.Token("acme")} {
		s.Call(key, http.MethodGet, shop.Path+"/export", nil).Want(http.StatusForbidden)
	}
	// The capture key is public, and would let anyone ask whether an address was there.
	s.Call(shop.Keys.Capture, http.MethodPost, shop.Path+"/import", "[]").Want(http.StatusForbidden)
}

func TestAFailedExportIsAnError(t *testing.T) {
	s := apptest.New(t)
	shop := s.NewProject("shop")
	importFile(t, s, shop, accessLog)
	if err := s.DB.Exec(t.Context(), clickhouse.Statement{SQL: "ALTER TABLE events DROP COLUMN elements_chain"}); err != nil {
		t.Fatal(err)
	}
	_, err := exporter.Write(new(bytes.Buffer), exporter.NDJSON, s.Client(shop.Keys.Read).ExportEvents(t.Context(), shop.Name, client.ExportWindow{}))
	if !errors.Is(err, exporter.ErrIncomplete) {
		t.Errorf("the error is %v", err)
	}
}

func TestSendEventsNumbersRejectionsAcrossRequests(t *testing.T) {
	s := apptest.New(t)
	shop := s.NewProject("shop")
	const count = 20_003
	requests := 0
	receipt, err := s.Client(shop.Keys.Write).SendEvents(t.Context(), shop.Name, func(yield func(event.Input) bool) {
		for place := 1; place <= count; place++ {
			in := event.Input{Event: "e", DistinctID: "u", SessionID: "s"}
			switch place {
			case 2:
				in.Event = strings.Repeat("x", 9<<20)
			case 3, count - 1:
				in.Event = ""
			}
			if !yield(in) {
				return
			}
		}
	}, func(ingest.Receipt) { requests++ })
	want := "{20000 0 [{2 the event is larger than 1048576 bytes} {3 event is required} {20002 event is required}]}"
	if got := fmt.Sprint(receipt); err != nil || got != want || requests != 2 {
		t.Errorf("receipt %s in %d requests, error %v", got, requests, err)
	}
}
