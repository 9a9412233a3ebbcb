package query

import (
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
)

// Wildcard keeps the rows in which a whole value fits Pattern. In it * stands
// for any characters, ? for one, and a backslash takes the next as it is.
type Wildcard struct {
	Field   Field
	Pattern string
	// AnyCase holds for ASCII letters.
	AnyCase bool
}

// QuoteWildcard is the pattern that only text fits.
var QuoteWildcard = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`).Replace

// Condition implements Filter.
func (f Wildcard) Condition(row Row) sqlast.Expr {
	var like strings.Builder
	escaped := false
	for i, char := range f.Pattern {
		switch {
		case !escaped && char == '\\' && i+1 < len(f.Pattern):
			escaped = true
			continue
		case !escaped && char == '*':
			char = '%'
		case !escaped && char == '?':
			char = '_'
		case strings.ContainsRune(`\%_`, char):
			like.WriteByte('\\')
		}
		like.WriteRune(char)
		escaped = false
	}
	pattern := sqlast.Bind(clickhouse.String(like.String()))
	return row.Test(f.Field, func(value sqlast.Expr) sqlast.Expr {
		if f.AnyCase {
			return sqlast.Call("like", sqlast.Call("lower", value), sqlast.Call("lower", pattern))
		}
		return sqlast.Call("like", value, pattern)
	})
}
