// Package text cuts text into tokens as Elasticsearch's standard analyzer does,
// and searches a column of them.
//
// Tokens are made here and not by ClickHouse, none of whose tokenizers follows
// Unicode's word boundaries. A column holds each value as " one two ", so that a
// phrase is a substring and cannot run from one value into the next.
//
// ClickHouse's token functions use the index's tokenizer only where they use the
// index, and elsewhere split at every ASCII mark. A mark inside a token, as in
// user_id, is therefore stored as a private-use character, at which neither splits.
package text

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/words"
)

// Token is one word of a text.
type Token struct {
	// Term is the word in lower case.
	Term string
	// Start and End are the byte offsets of the word in the text.
	Start, End int
}

// maxTokenRunes is the length at which the standard analyzer cuts a word in two.
const maxTokenRunes = 255

// Tokens gives the words of a text, in order.
func Tokens(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for segments := words.FromString(text); segments.Next(); {
			word, start := segments.Value(), segments.Start()
			if !strings.ContainsFunc(word, makesWord) {
				continue
			}
			for word != "" {
				length := prefixLength(word)
				if !yield(Token{strings.ToLower(word[:length]), start, start + length}) {
					return
				}
				word, start = word[length:], start+length
			}
		}
	}
}

// Terms lists the terms of a text's tokens.
func Terms(text string) []string {
	var terms []string
	for token := range Tokens(text) {
		terms = append(terms, token.Term)
	}
	return terms
}

func prefixLength(word string) int {
	if len(word) > maxTokenRunes {
		count := 0
		for offset := range word {
			if count++; count > maxTokenRunes {
				return offset
			}
		}
	}
	return len(word)
}

func makesWord(char rune) bool {
	emoji := 0x2600 <= char && char <= 0x27BF || 0x1F000 <= char && char <= 0x1FAFF
	return unicode.IsLetter(char) || unicode.IsDigit(char) || emoji
}

// marks are the ASCII characters that can stand inside a word.
const (
	marks      = `_.,:;'"`
	privateUse = 0xE000
)

func hideMark(char rune) rune {
	if char < utf8.RuneSelf && !unicode.IsLetter(char) && !unicode.IsDigit(char) {
		return privateUse + char
	}
	return char
}

func showMark(char rune) rune {
	if privateUse <= char && char < privateUse+utf8.RuneSelf {
		return char - privateUse
	}
	return char
}

// Stored is a term as a column holds it.
func Stored(term string) string { return strings.Map(hideMark, term) }

// StoredTerms lists the terms that a column's value holds.
func StoredTerms(column string) []string {
	return strings.FieldsFunc(strings.Map(showMark, column), func(char rune) bool { return char == ' ' })
}
