package importer

import (
	"encoding/csv"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

// FuzzFile demands that whatever is read from a file can be sent, and is read the same way twice.
func FuzzFile(f *testing.F) {
	for _, seed := range []string{
		view(0, "/a") + view(0, `/\x41\xff`), cleanCSV, "Title\nDate;Time;User;Page\n1.3.2026;10:00;u;/\n",
		caddyLine, segmentPage, ga4Event, iisLog, balancerLine, "web-1 | a.example 10.0.0.1 " + view(0, "/"),
		firstJSON + "\n" + secondJSON, "[\n" + firstJSON + ",\n" + secondJSON + "]",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		if strings.HasPrefix(content, string(parquetMagic)) {
			t.Skip("the library's to parse")
		}
		opts := Options{Timezone: time.UTC, DateOrder: DayFirst}
		r := importText(opts, content)
		for _, in := range r.events {
			if line := in.AppendJSON(nil); in.ID == "" || !json.Valid(line) || !utf8.Valid(line) || slices.Contains(line, '\n') {
				t.Errorf("cannot send %q", line)
			}
		}
		same(t, importText(opts, content).events, r.events)
	})
}

func FuzzLogLine(f *testing.F) {
	f.Add(strings.TrimSpace(view(0, "/")))
	f.Add(`a.example:80 ::1 - a b [01/Mar/2026:10:00:00 -0700] "GET /\xe9\x HTTP/1.1" 304 - "\"" "\\" more`)
	f.Fuzz(func(t *testing.T, text string) {
		var r request
		err := combinedLayout{}.parse(text, &r)
		address, _ := proxies{}.visitor(&r)
		if err == nil && (!utf8.ValidString(r.parts[requestLinePart]+r.parts[referrerPart]+r.parts[agentPart]) || isIP(address) && !strings.Contains(strings.ToLower(unescapeLog(text)), strings.ToLower(address))) {
			t.Errorf("read %+v", r)
		}
	})
}

// FuzzRow reads back what encoding/csv writes.
func FuzzRow(f *testing.F) {
	f.Add("a,b", "\"", "x\n\ny")
	f.Add("", " a", `5" disk`)
	f.Fuzz(func(t *testing.T, a, b, c string) {
		if strings.ContainsAny(a+b+c, "\r\x00") || strings.Count(a+b+c, "\n") >= maxRowLines {
			t.Skip("not kept")
		}
		var file strings.Builder
		if err := csv.NewWriter(&file).WriteAll([][]string{{a, b, c}}); err != nil {
			t.Fatal(err)
		}
		rows := rowReader{lines: linesOf([]byte(file.String())), separator: ','}
		cells, _, err := rows.next()
		same(t, err, nil)
		same(t, cells, []string{strings.TrimSpace(a), strings.TrimSpace(b), strings.TrimSpace(c)})
	})
}

func FuzzCell(f *testing.F) {
	for _, seed := range []string{"1.234,5", "(4.25)", "1.77E+12", "46082.5", "Mar 1, 2026, 3:04 PM GMT+01", "01/02/26"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if value, err := (cellTyper{}).value(text); err == nil && !json.Valid([]byte(value)) {
			t.Errorf("read as %s", value)
		}
		// What is read without an option must be what each order reads, or that order refuses.
		unaided, err := clock{zone: time.UTC}.parse(text)
		for _, order := range []DateOrder{DayFirst, MonthFirst} {
			if told, toldErr := (clock{zone: time.UTC, order: order}).parse(text); err == nil && toldErr == nil && !told.Equal(unaided) {
				t.Errorf("guessed %v, but with %s it is %v", unaided, order, told)
			}
		}
	})
}
