package ingest

import (
	"encoding/json"
	"slices"
)

// Receipt accounts for every item of one write.
type Receipt struct {
	// Accepted items are durable and visible to queries.
	Accepted int `json:"accepted"`
	// Duplicates were already held, and changed nothing.
	Duplicates int `json:"duplicates"`
	// Rejected lists the bad items, in order of line.
	Rejected []Rejection `json:"rejected" nullable:"false"`
}

// Rejection says why one item was not stored.
type Rejection struct {
	// Line is the item's line in NDJSON, or its place in an array, from 1.
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// Add counts other in r.
func (r *Receipt) Add(other Receipt) {
	r.Accepted += other.Accepted
	r.Duplicates += other.Duplicates
	if len(other.Rejected) > 0 {
		r.Rejected = append(r.Rejected, other.Rejected...)
		slices.SortStableFunc(r.Rejected, func(a, b Rejection) int { return a.Line - b.Line })
	}
}

// Reject lists the item at line as refused because of reason.
func (r *Receipt) Reject(line int, reason error) {
	r.Rejected = append(r.Rejected, Rejection{Line: line, Reason: reason.Error()})
}

// MarshalJSON writes no rejections as [], not as null.
func (r Receipt) MarshalJSON() ([]byte, error) {
	type plain Receipt
	if r.Rejected == nil {
		r.Rejected = []Rejection{}
	}
	return json.Marshal(plain(r))
}
