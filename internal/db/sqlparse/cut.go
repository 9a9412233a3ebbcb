package sqlparse

import "strings"

// These take apart what ClickHouse has printed, such as a type, a key or a table's
// definition. That text has one canonical form, with single spaces and no comments.

// Cut is strings.Cut at the first separator that is not in quotes or brackets.
func Cut(text, separator string) (before, after string, found bool) {
	depth := 0
	for at := 0; at < len(text); at++ {
		switch char := text[at]; {
		case depth == 0 && strings.HasPrefix(text[at:], separator):
			return text[:at], text[at+len(separator):], true
		case isQuote(char):
			at += max(quotedLength(text[at:])-1, 0)
		case char == '(' || char == '[':
			depth++
		case char == ')' || char == ']':
			depth--
		}
	}
	return text, "", false
}

// Contains reports whether text has the separator outside quotes and brackets.
func Contains(text, separator string) bool {
	_, _, found := Cut(text, separator)
	return found
}

// Split is strings.Split at the separators that are not in quotes or brackets.
func Split(text, separator string) (pieces []string) {
	for found := true; found; {
		var piece string
		piece, text, found = Cut(text, separator)
		pieces = append(pieces, piece)
	}
	return pieces
}

// Items lists what commas separate.
func Items(list string) []string {
	if list == "" {
		return nil
	}
	return Split(list, ", ")
}

// Enclosed cuts text around its first pair of parentheses.
func Enclosed(text string) (before, inside, after string) {
	before, rest, _ := Cut(text, "(")
	inside, after, _ = Cut(rest, ")")
	return before, inside, after
}

// SplitCall reads "name(a, b)", which may also be a type or an engine. Any other text is all name.
func SplitCall(text string) (name string, arguments []string) {
	name, inside, after := Enclosed(text)
	if after != "" {
		return text, nil
	}
	return name, Items(inside)
}

// KeyTerms lists the expressions of a sort or partition key, without their directions.
func KeyTerms(key string) []string {
	name, terms := SplitCall(key)
	if name == key || name != "" && name != "tuple" {
		terms = Items(key)
	} else if len(terms) == 1 {
		return KeyTerms(terms[0])
	}
	for i, term := range terms {
		terms[i] = strings.TrimSuffix(strings.TrimSuffix(term, " DESC"), " ASC")
	}
	return terms
}

// Words is Tokens, but gives a dotted name such as nest.a as one BareWord.
func Words(sql string) (words []Token) {
	for token := range Tokens(sql) {
		last := len(words) - 1
		if last >= 0 && words[last].Kind == BareWord && words[last].End == token.Start &&
			(token.Text == "." || sql[token.Start-1] == '.' && isWordByte(token.Text[0])) {
			words[last].Text, words[last].End = sql[words[last].Start:token.End], token.End
		} else {
			words = append(words, token)
		}
	}
	return words
}

// Names lists the functions that an expression calls, and its other names and keywords.
func Names(expression string) (functions, others []string) {
	for _, word := range Words(expression) {
		if word.IsIdentifier() && strings.HasPrefix(expression[word.End:], "(") {
			functions = append(functions, word.Text)
		} else if word.IsIdentifier() {
			others = append(others, Unquote(word.Text))
		}
	}
	return functions, others
}

// IsColumn reports whether an expression is that column and no more.
func IsColumn(expression, column string) bool {
	return !strings.HasPrefix(expression, "'") && Unquote(expression) == column
}
