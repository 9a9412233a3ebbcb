package doctor

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

func (c *column) node() *node { return sqlparse.ColumnOf("", c.name) }

func (c *column) String() string { return sqlparse.Identifier(c.name) }

// is reports whether the column's type is one of these. A nil column has none.
func (c *column) is(types ...string) bool {
	return c != nil && c.baseType != nil && slices.ContainsFunc(types, func(name string) bool { return strings.EqualFold(name, c.baseType.Name) })
}

func (c *column) isTime() bool {
	return c.is("Date", "Date32", "DateTime", "DateTime32", "DateTime64", "Timestamp")
}

func (c *column) isText() bool { return c.is("String", "FixedString", "Text", "Varchar") }

func (c *column) isInteger() bool {
	return c.is("UInt8", "UInt16", "UInt32", "UInt64", "UInt128", "Int8", "Int16", "Int32", "Int64", "Int128", "Int", "Integer", "BigInt")
}

func (c *column) wrappedIn(wrapper string) bool {
	return c.fullType.Find(func(n *node) bool { return n.Is(wrapper) }) != nil
}

// hasFewValues goes by the type alone.
func (c *column) hasFewValues() bool {
	return c.wrappedIn("LowCardinality") || c.is("Bool", "Boolean", "UInt8", "Int8", "Enum", "Enum8", "Enum16")
}

// secondDigits is how many digits a time has after its seconds.
func (c *column) secondDigits() int {
	if precision := c.baseType.Arg(0); precision.Of(sqlparse.Literal) && !precision.IsString() {
		digits, _ := strconv.Atoi(precision.Name)
		return digits
	}
	if c.is("DateTime64") {
		return 3
	}
	return 0
}

// endsWith reports whether the last word of the column's name is one of these.
func (c *column) endsWith(endings ...string) bool {
	parts := words(c.name)
	return len(parts) > 0 && slices.Contains(endings, parts[len(parts)-1])
}

// looksLikeID guesses that a value picks out one thing among many.
func (c *column) looksLikeID() bool {
	return c != nil && !c.hasFewValues() && (c.is("UUID") || c.endsWith("id", "uuid", "guid", "ulid", "hash", "token", "email"))
}

func (c *column) looksLikeVersion() bool {
	return c != nil && c.isInteger() && c.endsWith("version", "ver", "revision", "rev", "seq", "sequence")
}

// looksSetOnce guesses that every version of a row has the same value.
func (c *column) looksSetOnce() bool { return slices.Contains(words(c.name), "created") }

// cast gives value the column's type, so that a function of it is in the column's zone.
func (c *column) cast(value *node) *node {
	return sqlparse.Func("CAST", value, sqlparse.Text(c.baseType.SQL()))
}

// words cuts snake_case and camelCase into lower-case ASCII words.
func words(name string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
