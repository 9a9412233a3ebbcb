package exporter

import (
	"bytes"
	"encoding/csv"
	"errors"
	"iter"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"

	"github.com/griddlehq/griddle/internal/store/event"
)

var sample = event.Input{
	ID: "e1", Event: "$pageview", Timestamp: time.UnixMilli(1772359200250), DistinctID: "=1+1", SessionID: "s",
	Properties: event.Properties{{Name: "a", Value: `"x;y"`}},
}

// endingIn yields the events, and then err if it is not nil.
func endingIn(err error, events ...event.Input) iter.Seq2[event.Input, error] {
	return func(yield func(event.Input, error) bool) {
		for _, in := range events {
			if !yield(in, nil) {
				return
			}
		}
		if err != nil {
			yield(event.Input{}, err)
		}
	}
}

func TestTextFormats(t *testing.T) {
	const header = "id,event,timestamp,distinct_id,session_id,properties"
	for format, want := range map[Format]string{
		NDJSON: `{"id":"e1","event":"$pageview","timestamp":"2026-03-01T10:00:00.250Z","distinct_id":"=1+1","session_id":"s","properties":{"a":"x;y"}}` + "\n",
		CSV:    header + "\n" + `e1,$pageview,2026-03-01T10:00:00.250Z,=1+1,s,"{""a"":""x;y""}"` + "\n",

		Spreadsheet: "\uFEFF" + header + "\r\n" + `e1,$pageview,2026-03-01T10:00:00.250Z,'=1+1,s,"{""a"":""x\u003by""}"` + "\r\n",
	} {
		var out strings.Builder
		if count, err := Write(&out, format, endingIn(nil, sample)); err != nil || count != 1 || out.String() != want {
			t.Errorf("%s: %d events, error %v\n got %q\nwant %q", format, count, err, out.String(), want)
		}
	}
}

func TestAFailureIsMarked(t *testing.T) {
	failure := errors.New("failure")
	for _, format := range Formats {
		var out bytes.Buffer
		if _, err := Write(&out, format, endingIn(failure, sample)); !errors.Is(err, failure) {
			t.Errorf("%s: the error is %v", format, err)
		}
		if !strings.HasSuffix(out.String(), FailureMark+"\n") {
			t.Errorf("%s: wrote %q", format, out.String())
		}
		if _, err := parquet.OpenFile(bytes.NewReader(out.Bytes()), int64(out.Len())); err == nil {
			t.Errorf("%s: the file opens as Parquet", format)
		}
	}
}

func TestOnlyAWholeStreamEndsWell(t *testing.T) {
	read := func(stream string) (count int, _ error) {
		for _, err := range ReadStream(strings.NewReader(stream)) {
			if err != nil {
				return count, err
			}
			count++
		}
		return count, nil
	}
	var whole, failed strings.Builder
	if err := WriteStream(&whole, endingIn(nil, sample, sample)); err != nil {
		t.Fatal(err)
	}
	if count, err := read(whole.String()); count != 2 || err != nil {
		t.Errorf("read %d events and error %v", count, err)
	}
	if err := WriteStream(&failed, endingIn(errors.New("failure"), sample)); err == nil {
		t.Error("the failure was not returned")
	}
	_, oneLineLost, _ := strings.Cut(whole.String(), "\n")
	broken := []string{failed.String(), oneLineLost, "<html>\n"}
	for size := range whole.Len() {
		broken = append(broken, whole.String()[:size])
	}
	for _, stream := range broken {
		if _, err := read(stream); !errors.Is(err, ErrIncomplete) {
			t.Errorf("%q ends in %v", stream, err)
		}
	}
}

func FuzzCell(f *testing.F) {
	for _, seed := range []string{"plain", "=1+1", "'=1", " +1", "\t@a", "a\r\n-1", `"a"`, "a;=1", "a,=1", "＝1", "\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			t.Skip("never stored")
		}
		for _, format := range []Format{CSV, Spreadsheet} {
			var out strings.Builder
			in := event.Input{ID: text, Event: text, Properties: event.Properties{{Name: text, Value: event.Text(text)}}}
			if _, err := Write(&out, format, endingIn(nil, in)); err != nil {
				t.Fatal(err)
			}
			rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
			if err != nil || UnescapeCell(strings.TrimSpace(rows[1][0])) != text {
				t.Fatalf("%s: read %q and error %v", format, rows, err)
			}
			for _, cell := range rows[1] {
				if format == Spreadsheet && (strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 || strings.ContainsAny(cell, ";\t\r\n")) {
					t.Errorf("a spreadsheet could find a formula in %q", cell)
				}
			}
		}
	})
}
