package source

import "github.com/griddlehq/griddle/internal/model/query"

// Use is a field that a query takes from a table in a way that a change to the table could speed up.
type Use struct {
	Kind UseKind
	// Table is one of Griddle's own, or the name under which someone else's is attached.
	Table string
	Field string
}

// UseKind says which change that is.
type UseKind string

// The kinds.
const (
	// Extracted is a key of a JSON or map column, whether or not it has a column of its own by now.
	Extracted UseKind = "extracted"
	// Rollable is the one field that a rollup must be on to serve the query. It is "" if any will do.
	Rollable UseKind = "rollable"
	// The same two, in an attached table.
	ExtractedAttached UseKind = "extracted_attached"
	RollableAttached  UseKind = "rollable_attached"
)

// Tunable is a source that knows its queries' uses.
type Tunable interface {
	Uses(*query.Query) []Use
}

// UsesOf lists the query's uses, if the source knows any. One may come twice.
func UsesOf(src Source, q *query.Query) []Use {
	if tunable, ok := src.(Tunable); ok {
		return tunable.Uses(q)
	}
	return nil
}
