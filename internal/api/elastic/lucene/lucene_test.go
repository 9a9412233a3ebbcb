package lucene_test

import (
	"regexp"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/griddlehq/griddle/internal/api/elastic/lucene"
)

func TestOperatorsMarkTheirNeighbours(t *testing.T) {
	word := func(text string) lucene.Node { return lucene.Term{Text: text, Distance: lucene.Unstated} }
	for text, want := range map[string]lucene.Node{
		`a OR b AND c`:   lucene.Group{Must: []lucene.Node{word("b"), word("c")}, Should: []lucene.Node{word("a")}},
		`a AND NOT b\:c`: lucene.Group{Must: []lucene.Node{word("a")}, MustNot: []lucene.Node{word("b:c")}},
		`a - b`:          lucene.Term{Text: "a - b"},
		`f:{1 TO "2 3"]`: lucene.Range{Field: "f", Low: "1", High: "2 3", AboveLow: true},
		`f:<=-5`:         lucene.Range{Field: "f", High: "-5"},
	} {
		got, err := lucene.Parse(text, false)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", text, err, diff)
		}
	}
}

// FuzzParse holds that no text panics, and that parentheses around a query change nothing.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		``, `*:*`, `a:(b OR -c)^2 AND "d e"~3`, `a:[1 TO *}`, `a:>=`, `/x\/y/`, `a\`, `((a)`, `a)`, `"`, `a~0.5`, `+ - !`, `é:ü*?`, `AND`, `a:b:c`,
		`a|b+(c -d)~`, `\`, `<1-20>[^\]a]"x"(?`, `a**+?`,
	} {
		f.Add(seed, true)
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, text string, allByDefault bool) {
		if !utf8.ValidString(text) {
			t.Skip("a body is checked to be UTF-8")
		}
		_, _ = lucene.ParseSimple(text, lucene.SimpleOperators["ALL"], allByDefault)
		_, _ = lucene.ToRE2(text, "ALL")
		bare, err := lucene.Parse(text, allByDefault)
		if err != nil || bare == nil {
			return
		}
		if enclosed, err := lucene.Parse("("+text+")", allByDefault); err == nil && !cmp.Equal(bare, enclosed) {
			t.Errorf("%q is %v, but %v in parentheses", text, bare, enclosed)
		}
	})
}

func TestRegularExpressions(t *testing.T) {
	for _, c := range []struct{ pattern, matches, misses string }{
		{`^a$`, "^a$", "a"}, {`"a.b"+`, "a.ba.b", "axb"}, {`x<08-11>`, "x09", "x9"}, {`<8-11>`, "009", "12"},
		{`\p[\b]`, "pb", "p\b"}, {`a+?`, "", "b"}, {`\d@`, "1 more", "d"},
	} {
		translated, err := lucene.ToRE2(c.pattern, "ALL")
		if err != nil {
			t.Fatal(err)
		}
		if whole := regexp.MustCompile("^(?:" + translated + ")$"); !whole.MatchString(c.matches) || whole.MatchString(c.misses) {
			t.Errorf("%s became %s, which should match %q and not %q", c.pattern, translated, c.matches, c.misses)
		}
	}
}
