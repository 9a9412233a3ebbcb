package doctor

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// materialize returns a column with the expression's value, and the statements that add it where it is missing.
func materialize(t *table, name string, columnType, expression *node) (*node, []*node) {
	if stored := t.storedAs(expression); stored != nil {
		return stored.node(), t.addColumn(stored.node(), cmp.Or(stored.fullType, columnType), "MATERIALIZED", expression)
	}
	added := sqlparse.ColumnOf("", t.freeName(name))
	return added, append(t.addColumn(added, columnType, "MATERIALIZED", expression), t.alter("MATERIALIZE COLUMN %s", added))
}

// addColumn alters the table, and then each Distributed table over it that has what the definition reads.
func (t *table) addColumn(name, columnType *node, origin string, definition *node) (steps []*node) {
	for _, each := range append([]*table{t}, t.fronts...) {
		lacks := func(c *column) bool { return !each.inferred && each.column(c.name) == nil }
		if each.column(name.Name) == nil && !slices.ContainsFunc(t.columnsIn(definition), lacks) {
			steps = append(steps, each.alter("ADD COLUMN %s %s "+origin+" %s", name, columnType, plain(definition)))
		}
	}
	return steps
}

// seesNewColumns is false where the scope reads through a materialized view or a buffer, which would not show one.
func (s *scope) seesNewColumns() bool {
	return s.table != nil && s.table.owner == nil && (s.entry == s.table || slices.Contains(s.table.fronts, s.entry))
}

// extractedTypes are by what follows "Extract" in a function's name, or else by the whole of it.
var extractedTypes = map[string]string{
	"String": "String", "Raw": "String", "Int": "Int64", "UInt": "UInt64", "Float": "Float64", "Bool": "UInt8",
	"ArrayRaw": "Array(String)", "Keys": "Array(String)", "JSON_VALUE": "String", "JSON_QUERY": "String", "JSONHas": "UInt8",
}

// extractedType is nil unless n takes a key out of a column, and its type is known.
func extractedType(t *table, n *node) *node {
	source := t.columnOf(n.Arg(0))
	if !n.IsExtraction() || source == nil {
		return nil
	}
	if n.Is("arrayElement") {
		return source.baseType.Arg(1)
	}
	name := extractedTypes[n.Name]
	if _, suffix, ok := strings.Cut(n.Name, "Extract"); ok {
		name = extractedTypes[suffix]
	}
	// The type is a string there and SQL here, so it may hold nothing but a type's name.
	if last := n.Args[len(n.Args)-1]; n.Is("JSONExtract") && last.IsString() && !strings.ContainsFunc(last.Name, isForeignToTypes) {
		name = last.Name
	}
	switch nullable := source.wrappedIn("Nullable"); {
	case name == "" || nullable && strings.Contains(name, "("):
		return nil
	case nullable:
		return sqlparse.Func("Nullable", sqlparse.Word(name))
	}
	return sqlparse.Word(name)
}

func isForeignToTypes(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '(' && r != ')'
}
