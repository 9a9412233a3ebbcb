package event

import (
	"slices"
	"testing"
)

func TestOneOddValueHidesNoProperty(t *testing.T) {
	db := newSpy(t)
	var events []Input
	var want []string
	for sent, read := range map[string]string{
		`"cut \ud83d"`:                          "cut \uFFFD",
		`"\uD83D\u00e9 \ud83d\ude00"`:           "\uFFFDé 😀",
		`"\\ud83d \"1e999"`:                     `\ud83d "1e999`,
		`123456789012345678901234567890`:        "123456789012345678901234567890",
		`-9223372036854775809`:                  "-9223372036854775809",
		`18446744073709551615`:                  "18446744073709551615",
		`{"\udc00": [1e999, true, -1.5, null]}`: "{\"\uFFFD\":[\"1e999\",true,-1.5,null]}",
	} {
		in := view(sent, "ann", noon)
		in.Properties = mustProperties(t, `{"plan":"pro","long":12345678901234567890.10,"odd":`+sent+`}`)
		events, want = append(events, in), append(want, "pro "+read)
	}
	mustWrite(t, openStore(t, db, Options{}), 1, events...)
	got := lines(t, db, `SELECT concat(JSONExtract(properties, 'plan', 'String'), ' ', JSONExtract(properties, 'odd', 'String')) FROM events ORDER BY arrival`)
	if !slices.Equal(got, want) {
		t.Errorf("the properties read as\n%q, want\n%q", got, want)
	}
}
