package importer

import (
	"errors"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

const cleanCSV = `timestamp,distinct_id,event,url,note,price,paid
2026-03-01T09:00:00Z,17,café,https://shop.example/a,"one; ""two""
three",-1234.5,true
2026-07-20T13:30:15Z,u2,signup,,007,,false
`

func zone(t *testing.T, name string) *time.Location {
	t.Helper()
	location, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return location
}

func TestCSVAsSpreadsheetsSaveIt(t *testing.T) {
	want := mustImport(t, Options{}, cleanCSV)
	same(t, spelled(want), []string{
		`{"event":"café","timestamp":"2026-03-01T09:00:00.000Z","distinct_id":"17","properties":` +
			`{"note":"one; \"two\"\nthree","paid":true,"price":-1234.5,"$current_url":"https://shop.example/a"}}`,
		`{"event":"signup","timestamp":"2026-07-20T13:30:15.000Z","distinct_id":"u2","properties":{"note":"007","paid":false}}`,
	})
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanCSV) }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(with(",", "\t"))
	latin, _ := charmap.Windows1252.NewEncoder().String(cleanCSV)
	berlin := zone(t, "Europe/Berlin")

	for name, c := range map[string]struct {
		content string
		opts    Options
	}{
		"BOM and CRLF":        {content: "\uFEFF" + with("\n", "\r\n")},
		"semicolons":          {content: "sep=;\n" + with(",", ";", "1234.5", "1.234,5")},
		"UTF-16 and tabs":     {content: utf16},
		"bars":                {content: with(",", "|")},
		"code page":           {latin, Options{Encoding: "windows-1252"}},
		"title":               {content: "\"Events of \"\"March\"\"\"\nDate,1 March\n,,,\n" + cleanCSV},
		"blank rows":          {content: with("true\n", "true\n\n,,,,,,\n  \n") + ",,,,,,\n"},
		"spaces":              {content: with(",", " , ", "e\n", "e \n")},
		"trailing separator":  {content: with("paid\n", "paid,\n", "true\n", "true,\n", "false\n", "false,\n")},
		"two files in one":    {content: with("true\n", "true\ntimestamp,distinct_id,event,url,note,price,paid\n")},
		"header in words":     {content: with("timestamp", "Event Time", "distinct_id", "User ID", "event", "EVENT_NAME", "url", "pageUrl")},
		"mapped":              {with("timestamp", "Wann", "distinct_id", "Wer"), Options{Map: map[string]string{"wann": "timestamp", "Wer": "distinct_id"}}},
		"spreadsheet values":  {content: with("true", "TRUE", "-1234.5", `"(1,234.5)"`, ",17,", ",17.0,", "é", "e\u0301")},
		"epochs":              {content: with("2026-03-01T09:00:00Z", "1772355600", "2026-07-20T13:30:15Z", "1784554215000")},
		"local, day first":    {with("2026-03-01T09:00:00Z", "01.03.2026 10:00", "2026-07-20T13:30:15Z", "20.07.2026 15:30:15"), Options{Timezone: berlin, DateOrder: DayFirst}},
		"date and time apart": {with("timestamp", "Date,Time", "T09:00:00Z", ",10:00", "T13:30:15Z", ",3:30:15 PM"), Options{Timezone: berlin}},
	} {
		t.Run(name, func(t *testing.T) { same(t, mustImport(t, c.opts, c.content), want) })
	}
	t.Run("the same ids", func(t *testing.T) {
		same(t, mustImport(t, Options{}, with("note", "NOTE", "1234.5", "1.23450E+03"))[0].ID, want[0].ID)
	})
}

func TestAmbiguityStopsTheImportAndNamesTheOption(t *testing.T) {
	f := func(row, fragment string) {
		t.Helper()
		r := importText(Options{}, "time;user;event;n\n2026-03-01T10:00:00Z;u;e;1\n"+row)
		wantError(t, r.err, "line 3: ")
		wantError(t, r.err, fragment)
		same(t, errors.Is(r.err, errAmbiguous), true)
		same(t, len(r.events), 0)
	}
	f("01/02/2026 10:00Z;u;e;1", "--date-order")
	f("2026-03-01 10:00;u;e;1", "--timezone")
	f("2026-03-01T10:00:00Z;u;e;1.234", "--decimal")
	f("2026-03-01T10:00:00Z;u;caf\xe9;1", "--encoding")
}

func TestAnUnusableHeaderIsExplained(t *testing.T) {
	wantError(t, importText(Options{}, "when,user,event\n").err, "--map COLUMN=timestamp")
	wantError(t, importText(Options{}, "time,who,event\n").err, "--map COLUMN=distinct_id")
	wantError(t, importText(Options{}, "time,user,what\n").err, "--map COLUMN=event")
	wantError(t, importText(Options{}, "time,user,event,a,a\n").err, `two columns are named "a"`)
	wantError(t, importText(Options{Map: map[string]string{"Typo": "id"}}, cleanCSV).err, `--map names "Typo"`)
}

func TestBadRowsAreRejectedAlone(t *testing.T) {
	r := importText(Options{}, strings.ReplaceAll(`time,user,event,properties
T,u,"stray quote,
T,u,good,
T,u,"also good",
T,u
T,u,e,,surplus
soon,u,e,
,u,e,
T,1.23457E+18,e,
T,u,e,[1]
T,u,5" disk,{"a":1}
T,u,"never closed`, "T,", "2026-03-01T10:00:00Z,"))
	wantRejections(t, r, map[int]string{
		2: "not closed", 5: "2 cells", 6: "5 cells", 7: `"soon" is not a time`, 8: "timestamp: the cell is empty",
		9: "spreadsheet has rounded", 10: "properties: not a JSON object", 12: "not closed",
	})
	same(t, r.Stored, 3)
}

func TestCellTypes(t *testing.T) {
	f := func(typer cellTyper, pairs ...string) {
		t.Helper()
		for i := 0; i < len(pairs); i += 2 {
			if got, _ := typer.value(pairs[i]); string(got) != pairs[i+1] {
				t.Errorf("%+v reads %s as %s, want %s", typer, pairs[i], got, pairs[i+1])
			}
		}
	}
	const ambiguous = ""
	f(cellTyper{commaSeparated: true}, "1.234", "1.234", "1,234", ambiguous, "1,234,567", "1234567", "12,5", "12.5", "−3", "-3",
		"9007199254740993", "9007199254740993", "1.10", "1.10", "4.25-", "-4.25", "007", `"007"`, "12e45", `"12e45"`,
		"+4930", `"+4930"`, "(030)", `"(030)"`, "NaN", `"NaN"`, "1.2.3", `"1.2.3"`)
	f(cellTyper{}, "1.234", ambiguous, "0.125", "0.125", "1\u00a0234,5", "1234.5", "192.168.100.200", `"192.168.100.200"`)
	f(cellTyper{decimal: DecimalComma}, "1.234", "1234", "1,234", "1.234")
	f(cellTyper{decimal: DecimalPoint}, "1.234", "1.234", "1,234", "1234", "12,5", `"12,5"`)
}

func TestColumnsFindTheirPlace(t *testing.T) {
	f := func(opts Options, header, row, want string) {
		t.Helper()
		got := spelled(mustImport(t, opts, "time,"+header+"\n2026-03-01T10:00:00Z,"+row))
		same(t, []string{strings.Replace(strings.Join(got, ""), `"timestamp":"2026-03-01T10:00:00.000Z",`, "", 1)}, []string{want})
	}
	f(Options{Host: "shop.example"}, "user,path,Country,UTM Source", "u,/a?b,DE,7",
		`{"event":"$pageview","distinct_id":"u","properties":{"$current_url":"https://shop.example/a?b","$geoip_country_code":"DE","utm_source":"7"}}`)
	f(Options{}, "name,event,user_id,anonymous_id,country", "Ann,e,,a1,Germany",
		`{"event":"e","distinct_id":"a1","properties":{"country":"Germany","name":"Ann","$device_id":"a1"}}`)
	f(Options{}, "event,remote_addr,client_ip", "e,10.0.0.1,192.0.2.1", `{"event":"e","distinct_id":"","properties":{"$ip":"192.0.2.1"}}`)
	f(Options{Map: map[string]string{"id": "properties.id", "email": "-", "Tarif": "plan"}}, "id,user,event,email,Tarif", "5,u,e,a@b.example,pro",
		`{"event":"e","distinct_id":"u","properties":{"plan":"pro","id":5}}`)
	f(Options{}, "user,url,method,status", "u,/a.css,GET,200", "")
}
