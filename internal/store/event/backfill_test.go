package event

import (
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

func TestBackfillGivesOldRowsWhatNewOnesGet(t *testing.T) {
	t.Parallel()
	db := newSpy(t)
	var rows []*row
	// store adds a row as it was before the source column: any other host referred, and ref meant nothing.
	store := func(name, properties, channel string) {
		r := enriched(t, name, properties, nil)
		r.millis = noon.Add(time.Duration(len(rows)) * 20 * time.Minute).UnixMilli()
		sent := mustProperties(t, properties)
		referrer := parseLink(sent.Get("$referrer").Text())
		r.text[colReferringDomain], r.text[colReferringURL], r.text[colPreviousPage] = referrer.host, referrer.bare, sent.Get("$referrer").Text()
		r.text[colUTMSource] = queryValue(parameter(parseLink(r.text[colURL]).query, "utm_source"))
		r.text[colChannel] = channel
		rows = append(rows, r)
	}
	var want []string
	for _, c := range sourceCases {
		store(Pageview, c.properties(), "Referral")
		want = append(want, fmt.Sprint(c.source, "|", c.channel, "|", c.domain))
	}
	store(Pageview, `{"gclid":"1","$referrer":"https://www.google.com/url"}`, "Paid Search")
	store(Pageview, `{"$current_url":"/?gclid=1"}`, "Paid Unknown")
	store(Pageview, `{"fbclid":"1"}`, "Organic Social")
	store("signup", `{"$referrer":"https://t.co/"}`, "Organic Social")
	want = append(want, "google.com|Paid Search|www.google.com", "google.com|Paid Search|", "|Organic Social|", "|Organic Social|t.co")
	store(Pageview, `{"$current_url":"https://shop.example/?ref=menu"}`, "Direct")
	rows[len(rows)-1].text[colPreviousPage], want = "/from", append(want, "|Direct|")
	ownHosts := func(projectID uint64, hostname string) bool { return projectID == 1 && hostname == "help.example" }
	store(Pageview, `{"$current_url":"https://shop.example/","$referrer":"https://help.example/"}`, "Referral")
	want = append(want, "|Direct|")
	for i := range landingsPerMutation {
		store(Pageview, fmt.Sprintf(`{"$current_url":"/?ref=friend%d"}`, i), "Direct")
		want = append(want, fmt.Sprintf("friend%d|Referral|", i))
	}
	batch := batchOf(1, rows)
	batch.Columns = slices.DeleteFunc(batch.Columns, func(c clickhouse.Column) bool { return c.Name == "source" })
	if err := db.Insert(t.Context(), batch); err != nil {
		t.Fatal(err)
	}

	for _, reads := range []int{3, 1} {
		if err := BackfillSources(t.Context(), db, ownHosts, slog.New(slog.DiscardHandler)); err != nil {
			t.Fatal(err)
		}
		if got := len(db.take(backfillTag)); got != reads {
			t.Errorf("%d reads, want %d", got, reads)
		}
		got := lines(t, db, `SELECT concatWithSeparator('|', source, channel, referring_domain) FROM events ORDER BY timestamp`)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}
