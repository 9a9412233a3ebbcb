package event

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestAnExportWritesBackToTheSameRows(t *testing.T) {
	t.Parallel()
	db := newSpy(t)
	var events []Input
	for i, properties := range []string{
		`{}`,
		`{"$current_url":"https://A.example/gr%C3%B6%C3%9Fe%2520?utm_source=a+b&gclid=1","$referrer":"https://t.co/x?y"}`,
		`{"$pathname":"/a%20b?c","$host":"","$browser":7,"$os":null,"$device_id":"null","utm_source":"null"}`,
		`{"$ip":"192.0.2.1","$geoip_country_code":null,"$raw_user_agent":"curl/8"}`,
		`{"$ip":"192.0.2.1","$geoip_country_code":"de"}`,
		`{"$geoip_subdivision_1_code":"BY","$browser":"A","$browser":"B","$session_id":"from-properties"}`,
		`{"big":12345678901234567890.10,"deep":{"a": [1, "<\n>"]},"é\"":"\u00e9","$timezone":"Asia/Kolkata"}`,
		`{"$prev_pageview_pathname":"/x","$prev_pageview_duration":1.5,"$prev_pageview_max_scroll_percentage":0.5}`,
	} {
		in := view("", fmt.Sprint("u", i%2), noon.Add(time.Duration(i/3)*-20*time.Minute))
		in.Properties = mustProperties(t, properties)
		events = append(events, in)
	}
	store := openStore(t, db, Options{Locator: testLocator(t)})
	mustWrite(t, store, 1, events...)

	var again []Input
	for _, in := range exported(t, store, 1, time.Time{}, time.Time{}) {
		decoded, err := Decode(string(in.AppendJSON(nil)))
		if err != nil {
			t.Fatal(err)
		}
		again = append(again, decoded)
	}
	store.Close()
	mustWrite(t, openStore(t, db, Options{}), 2, again...)

	rows := func(projectID int) []string {
		return lines(t, db, fmt.Sprintf(`SELECT toString(tuple(* EXCEPT (project_id, arrival, row_hash)))
			FROM events WHERE project_id = %d ORDER BY timestamp, arrival`, projectID))
	}
	original := rows(1)
	if diff := cmp.Diff(original, rows(2)); diff != "" || len(original) != len(events) {
		t.Errorf("%d rows (-first +written back):\n%s", len(original), diff)
	}
	all := strings.Join(original, "\n")
	if strings.Contains(all, "192.0.2") || !strings.Contains(all, "Munich") || !strings.Contains(all, "12345678901234567890.10") {
		t.Errorf("want a city, every digit and no address in:\n%s", all)
	}
}

func TestExportKeepsToItsWindowAndOrder(t *testing.T) {
	t.Parallel()
	store := openStore(t, newSpy(t), Options{})
	at := func(millis int) time.Time { return noon.Add(time.Duration(millis) * time.Millisecond) }
	mustWrite(t, store, 1, view("d", "1", at(5)), view("b", "2", at(0)), view("a", "3", at(-1)), view("e", "4", at(3_600_000)))
	mustWrite(t, store, 1, view("c", "5", at(0)))
	mustWrite(t, store, 2, view("other", "6", at(0)))
	f := func(from, to time.Time, want string) {
		t.Helper()
		got := ""
		for _, in := range exported(t, store, 1, from, to) {
			got += in.ID
		}
		if got != want {
			t.Errorf("[%v, %v): got %q, want %q", from, to, got, want)
		}
	}
	f(time.Time{}, time.Time{}, "abcde")
	f(at(0), at(5), "bc")
	f(at(0).Add(time.Microsecond), at(5).Add(time.Microsecond), "d")
	f(at(0), at(3_600_000), "bcd")
	f(at(3_600_000), time.Time{}, "e")
	f(at(5), at(-1), "")
}
