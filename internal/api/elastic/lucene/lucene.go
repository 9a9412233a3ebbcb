// Package lucene parses the texts of query_string and simple_query_string into one kind of tree.
package lucene

import "fmt"

// Node is a Group, a Term or a Range.
type Node interface{ node() }

// Group holds if all of Must do and none of MustNot and, unless it has a Must, any of Should.
type Group struct{ Must, Should, MustNot []Node }

// Term is text to look for. An empty Field stands for the default ones.
type Term struct {
	Field string
	Kind  Kind
	// Text has its escapes taken out, but for a Wildcard's and a Regexp's.
	Text string
	// Distance is a Phrase's slop or a Fuzzy term's edits, and Unstated if the text gives none.
	Distance int
}

// Kind says how a Term matches.
type Kind uint8

// The kinds. Words are one or more, as they stood side by side.
const (
	Words Kind = iota
	Phrase
	Wildcard
	Regexp
	Fuzzy
)

// Unstated is a Distance that the query's options decide.
const Unstated = -1

// Range is values between two bounds. An empty bound is open.
type Range struct {
	Field               string
	Low, High           string
	AboveLow, BelowHigh bool
}

func (Group) node() {}
func (Term) node()  {}
func (Range) node() {}

const maxDepth = 30

var errTooDeep = fmt.Errorf("its parentheses nest more than %d deep", maxDepth)
