package sqlparse

import "testing"

func TestSplitSkipsQuotesAndBrackets(t *testing.T) {
	for text, want := range map[string][]string{
		"shop.2024": {"shop", "2024"}, "`a.b`.\"c.d\"": {"`a.b`", `"c.d"`}, "f(a.b)[c.d].'\\'.'": {"f(a.b)[c.d]", `'\'.'`}, "it's.": {"it's", ""},
	} {
		same(t, text, Split(text, "."), want)
	}
}

func TestSplitCall(t *testing.T) {
	for text, want := range map[string][]string{
		"Map(String, Tuple(a UInt8, b Enum8(')' = 1)))": {"Map", "String", "Tuple(a UInt8, b Enum8(')' = 1))"},
		"now()": {"now"}, "UInt8": {"UInt8"}, "f(a) + g(b)": {"f(a) + g(b)"}, "`f(a)`": {"`f(a)`"},
	} {
		name, arguments := SplitCall(text)
		same(t, text, append([]string{name}, arguments...), want)
	}
}

func TestKeyTerms(t *testing.T) {
	for key, want := range map[string][]string{
		"": nil, "()": nil, "tuple()": nil, "id": {"id"}, "toDate(ts)": {"toDate(ts)"}, "(a + b) * c": {"(a + b) * c"},
		"a, f(b, c)": {"a", "f(b, c)"}, "(a, ts DESC)": {"a", "ts"}, "tuple((a, `b, c`))": {"a", "`b, c`"},
	} {
		same(t, key, KeyTerms(key), want)
	}
}

func TestNames(t *testing.T) {
	const expression = "if(NOT (nest.a > 1.5), `b c`, lower('d'))"
	functions, others := Names(expression)
	same(t, expression, functions, []string{"if", "lower"})
	same(t, expression, others, []string{"NOT", "nest.a", "b c"})
}

func TestIsColumn(t *testing.T) {
	for expression, want := range map[string]bool{"ts": true, "`ts`": true, "'ts'": false, "`ts` + `ts`": false} {
		same(t, expression, IsColumn(expression, "ts"), want)
	}
}
