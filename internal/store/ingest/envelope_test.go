package ingest

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
)

const ndjson = "application/x-ndjson; charset=utf-8"

func TestSplit(t *testing.T) {
	f := func(contentType, body string, want ...Item) {
		t.Helper()
		if got, err := Split(contentType, body); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %v and %v, want %v", body, got, err, want)
		}
	}
	f(ndjson, "")
	f("", " \n")
	f("application/json", "[]")
	f(ndjson, "\uFEFF{}\r\n\r\n[1]\r\nbroken", Item{1, "{}"}, Item{3, "[1]"}, Item{4, "broken"})
	f(ndjson, "[1]\n{}\n", Item{1, "[1]"}, Item{2, "{}"})
	f("application/json", "\uFEFF [\n{\"a\":\"],\"},\n\n7 , null]", Item{1, `{"a":"],"}`}, Item{2, "7"}, Item{3, "null"})
	f("application/json", "{\n\"a\":1\n}\n", Item{1, "{\n\"a\":1\n}"})
	f("text/plain", "{}\n{}", Item{1, "{}"}, Item{2, "{}"})
}

func TestSplitRefuses(t *testing.T) {
	f := func(contentType, body string, want error) {
		t.Helper()
		if _, err := Split(contentType, body); !errors.Is(err, want) {
			t.Errorf("%.20q: got %v, want %v", body, err, want)
		}
	}
	f("", `[{"a":1},`, ErrBrokenArray)
	f("", strings.Repeat("[", 1<<20)+strings.Repeat("]", 1<<20), ErrBrokenArray)
	f("", "["+strings.Repeat("1,", MaxItems)+"1]", ErrTooManyItems)
	f(ndjson, strings.Repeat("1\n", MaxItems+1), ErrTooManyItems)
	f(ndjson, strings.Repeat("1\n", MaxItems), nil)
}

func TestDepthIgnoresBracketsInStrings(t *testing.T) {
	if got := Depth(`{"a\"[[":["\\",{}],"b":[]}`); got != 3 {
		t.Errorf("got %d, want 3", got)
	}
}

func TestAnEmptyReceiptListsNoRejections(t *testing.T) {
	got, err := json.Marshal(Receipt{})
	if want := `{"accepted":0,"duplicates":0,"rejected":[]}`; err != nil || string(got) != want {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}
