package dsl_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/api/elastic/dsl"
	"github.com/griddlehq/griddle/internal/api/elastic/estest"
	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/store/index/read"
)

func TestQueries(t *testing.T) {
	things := estest.New(t, `{"@timestamp":{"type":"date"},"n":{"type":"long"},"weight":{"type":"float"},"paid":{"type":"boolean"},
		"price":{"type":"scaled_float","scaling_factor":10},"ip":{"type":"ip"},"tag":{"type":"keyword"},"note":{"type":"text"},
		"buyer":{"properties":{"name":{"type":"keyword"}}}}`,
		`{"@timestamp":"2026-03-01T00:00:00Z","n":1,"weight":0.1,"paid":true,"price":1.26,"ip":"10.0.0.255","tag":"Red","note":"Quick brown fox"}`,
		`{"@timestamp":"2026-03-01T23:59:59.999Z","n":2,"weight":0.2,"paid":false,"ip":"10.0.1.0","tag":["red","a*b"],"note":"the fox is quick"}`,
		`{"@timestamp":"2026-03-02T00:00:00Z","n":3,"ip":"2001:db8::1","tag":"axb","note":["slow brown","dog"],"buyer":{"name":"ada"}}`,
		`{"@timestamp":"2026-03-04T06:00:00Z","n":9007199254740993}`)
	for name, test := range map[string]func(*testing.T, estest.Index){
		"matches": testMatches, "refusals": testRefusals, "windows": testWindows, "marks": testMarks,
	} {
		t.Run(name, func(t *testing.T) { test(t, things) })
	}
}

func testMatches(t *testing.T, things estest.Index) {
	f := func(query, want string) {
		t.Helper()
		filter, err := things.Parser().Query(estest.JSON(t, query))
		if err != nil {
			t.Fatalf("%s: %v", query, err)
		}
		listing := read.Listing{Size: 10, NoSource: true}
		listing.Window, listing.Filter = dsl.SplitWindow(filter)
		hits, err := things.List(t.Context(), things.Ladder.Trace("test"), listing)
		var ids []string
		for _, hit := range hits {
			ids = append(ids, hit.ID)
		}
		if slices.Sort(ids); err != nil || strings.Join(ids, "") != want {
			t.Errorf("%s matches %q (%v), want %q", query, ids, err, want)
		}
	}
	f(``, "abcd")
	f(`{"match_none":{}}`, "")
	f(`{"ids":{"values":["d","a","z"]}}`, "ad")
	f(`{"exists":{"field":"buyer"}}`, "c")
	f(`{"term":{"unmapped":1}}`, "")

	// A value is read as its field holds it.
	f(`{"term":{"n":"2.0"}}`, "b")
	f(`{"term":{"n":2.5}}`, "")
	f(`{"terms":{"n":[9007199254740992,1]}}`, "a")
	f(`{"term":{"weight":0.1}}`, "a")
	f(`{"term":{"price":1.3}}`, "a")
	f(`{"term":{"paid":"false"}}`, "b")
	f(`{"term":{"ip":"10.0.0.0/24"}}`, "a")
	f(`{"terms":{"ip":["2001:db8::/32","10.0.1.0"]}}`, "bc")
	f(`{"term":{"@timestamp":"2026-03-01"}}`, "ab")
	f(`{"term":{"note":"Quick"}}`, "")
	f(`{"term":{"tag":{"value":"RED","case_insensitive":true}}}`, "ab")
	f(`{"term":{"tag":{"value":"A*B","case_insensitive":true}}}`, "b")

	f(`{"range":{"n":{"gt":1.5,"lte":3}}}`, "bc")
	f(`{"range":{"n":{"from":1,"to":3,"include_lower":false,"include_upper":false}}}`, "b")
	f(`{"range":{"weight":{"lte":0.1}}}`, "a")
	f(`{"range":{"weight":{}}}`, "ab")
	f(`{"range":{"@timestamp":{"gt":"2026-03-01"}}}`, "cd")
	f(`{"range":{"@timestamp":{"gte":"now/d"}}}`, "d")

	f(`{"prefix":{"tag":"a*"}}`, "b")
	f(`{"wildcard":{"tag":"a*b"}}`, "bc")
	f(`{"wildcard":{"tag":"a\\*b"}}`, "b")
	f(`{"regexp":{"tag":"ed"}}`, "")
	f(`{"regexp":{"tag":"[Rr]ed"}}`, "ab")
	f(`{"fuzzy":{"note":"qiuck"}}`, "ab")
	f(`{"fuzzy":{"note":{"value":"qiuck","transpositions":false}}}`, "")

	f(`{"match":{"note":"DOG, fox"}}`, "abc")
	f(`{"match":{"note":{"query":"brown fox","operator":"and"}}}`, "a")
	f(`{"match":{"note":{"query":"...","zero_terms_query":"all"}}}`, "abcd")
	f(`{"match":{"n":{"query":"one","lenient":true}}}`, "")
	f(`{"match_phrase":{"note":"brown dog"}}`, "")
	f(`{"match_phrase":{"note":{"query":"quick fox","slop":1}}}`, "a")
	f(`{"match_phrase_prefix":{"note":"slow br"}}`, "c")
	f(`{"multi_match":{"query":"ada","fields":["n*","buyer.*^2"],"lenient":true}}`, "c")
	f(`{"query_string":{"query":"note:fox AND NOT n:[2 TO *]"}}`, "a")
	f(`{"simple_query_string":{"query":"brown + -fox","fields":["note"]}}`, "c")

	// Beside a required clause, optional ones count only under a minimum.
	const one, quick, brown = `{"term":{"n":1}}`, `{"term":{"note":"quick"}}`, `{"term":{"note":"brown"}}`
	f(`{"bool":{"filter":`+quick+`,"should":`+one+`}}`, "ab")
	f(`{"bool":{"must_not":`+quick+`}}`, "cd")
	f(`{"bool":{"must_not":`+quick+`,"adjust_pure_negative":false}}`, "")
	f(`{"boosting":{"positive":`+quick+`,"negative":`+one+`,"negative_boost":0.5}}`, "ab")
	// Of these four clauses, a meets three, b two and c one.
	for minimum, want := range map[string]string{"0": "abc", "2": "ab", "-1": "a", "74%": "ab", "-49%": "a", "4<1": "", "2<-25% 3<50%": "ab", "5": ""} {
		f(`{"bool":{"should":[`+one+`,`+quick+`,`+brown+`,{"term":{"paid":false}}],"minimum_should_match":"`+minimum+`"}}`, want)
	}
}

func testRefusals(t *testing.T, things estest.Index) {
	f := func(query, want string) {
		t.Helper()
		_, err := things.Parser().Query(estest.JSON(t, query))
		estest.WantRefusal(t, query, err, want)
	}
	f(`{}`, "has an empty clause")
	f(`{"nested":{}}`, "parsing_exception: unknown query [nested]")
	f(`{"match_all":{},"match_none":{}}`, "takes one key, but has [match_all] and [match_none]")
	f(`{"bool":{"must":{"script":{}}}}`, "unknown query [script]")
	f(`{"bool":{"minimum_should_match":"most"}}`, "cannot read [most] as [minimum_should_match]")
	f(`{"constant_score":{}}`, "[filter]")
	f(`{"term":{"n":{"value":null}}}`, "needs a [value] that is not null")
	f(`{"term":{"n":"one"}}`, "query_shard_exception: failed to create query on [n] of type [long]: [one] is not a number")
	f(`{"term":{"weight":"NaN"}}`, "[NaN] is not a number")
	f(`{"term":{"paid":"yes"}}`, "[yes] is neither true nor false")
	f(`{"term":{"ip":"10.0.0.0/33"}}`, "[10.0.0.0/33] is not an IP address")
	f(`{"terms":{"n":1}}`, "takes one field with an array of values")
	f(`{"terms":{"n":[`+strings.Repeat("1,", 65_536)+`1]}}`, "at most 65536 values, not 65537")
	f(`{"range":{"n":{"above":1}}}`, "does not support [above]")
	f(`{"range":{"@timestamp":{"gte":"soon"}}}`, "parse_exception")
	f(`{"wildcard":{"ip":"10.*"}}`, "patterns work only on keyword and text fields")
	f(`{"prefix":{"tag":"`+strings.Repeat("a", 1000)+`"}}`, "longer than 1000 bytes")
	f(`{"prefix":{"tag":{"value":"a","rewrite":"top_terms_5"}}}`, "does not support [top_terms_5] as [rewrite]")
	f(`{"regexp":{"tag":"a)|(b"}}`, "failed to read the regular expression [a)|(b]")
	f(`{"fuzzy":{"tag":{"value":"a","fuzziness":3}}}`, "[fuzziness] takes 0, 1, 2 or AUTO, not [3]")
	f(`{"match":{"note":{"query":"a","slop":1}}}`, "does not support [slop]")
	f(`{"match_phrase":{"note":{"query":"a","fuzziness":1}}}`, "does not support [fuzziness]")
	f(`{"match":{"note":"`+strings.Repeat("a ", 1025)+`"}}`, "too_many_clauses")
}

func testWindows(t *testing.T, things estest.Index) {
	f := func(query, from, to string) {
		t.Helper()
		filter, err := things.Parser().Query(estest.JSON(t, query))
		if err != nil {
			t.Fatalf("%s: %v", query, err)
		}
		text := func(bound, open time.Time) string {
			if bound.Equal(open) {
				return ""
			}
			return bound.UTC().Format(time.RFC3339Nano)
		}
		if got, _ := dsl.SplitWindow(filter); text(got.From, calendar.Always.From) != from || text(got.To, calendar.Always.To) != to {
			t.Errorf("%s has the window %v, want %q to %q", query, got, from, to)
		}
	}
	during := func(bounds string) string { return `{"range":{"@timestamp":{` + bounds + `}}}` }
	f(during(`"gte":"2026-03-01","lt":"2026-03-03"`), "2026-03-01T00:00:00Z", "2026-03-03T00:00:00Z")
	f(during(`"gt":"2026-03-01","lte":"2026-03-03"`), "2026-03-02T00:00:00Z", "2026-03-04T00:00:00Z")
	f(during(`"gte":"now/w","lte":"now/d","time_zone":"Asia/Kolkata"`), "2026-03-01T18:30:00Z", "2026-03-04T18:30:00Z")
	f(during(`"gt":1772323200000`), "2026-03-01T00:00:00.001Z", "")
	f(during(`"lt":"01.03.2026","format":"dd.MM.yyyy"`), "", "2026-03-01T00:00:00Z")
	recent, past := during(`"gte":"now-1h"`), during(`"lt":"now"`)
	f(`{"bool":{"must":`+recent+`,"filter":{"bool":{"filter":`+past+`}}}}`, "2026-03-04T11:00:00Z", "2026-03-04T12:00:00Z")
	// A match need not be inside these.
	f(`{"bool":{"should":[`+recent+`,{"term":{"n":1}}]}}`, "", "")
	f(`{"bool":{"must_not":`+recent+`}}`, "", "")
}

func testMarks(t *testing.T, things estest.Index) {
	f := func(query string, want ...string) {
		t.Helper()
		parser := things.Parser()
		if _, err := parser.Query(estest.JSON(t, query)); err != nil {
			t.Fatalf("%s: %v", query, err)
		}
		got := slices.DeleteFunc([]string{"box", "fox", "foxes", "fxo", "ox"}, func(term string) bool {
			return !slices.ContainsFunc(parser.Marks, func(mark dsl.Mark) bool { return mark.Field == "note" && mark.Terms[0](term) })
		})
		if !slices.Equal(got, want) {
			t.Errorf("%s highlights %q, want %q", query, got, want)
		}
	}
	f(`{"bool":{"must":{"match":{"note":"FOX"}},"must_not":{"match":{"note":"box"}}}}`, "fox")
	f(`{"prefix":{"note":"fox"}}`, "fox", "foxes")
	f(`{"wildcard":{"note":"?ox"}}`, "box", "fox")
	f(`{"range":{"note":{"gt":"box","lte":"foxes"}}}`, "fox", "foxes")
	f(`{"fuzzy":{"note":"fox"}}`, "box", "fox", "fxo", "ox")
	f(`{"fuzzy":{"note":{"value":"fox","fuzziness":2,"prefix_length":2}}}`, "fox", "foxes")
}
