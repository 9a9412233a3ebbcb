package doctor

import (
	"strings"
	"unicode"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// materialize returns a column with the expression's value, and the statements that add it if the table has none.
func materialize(t *table, name string, columnType, expression *node) (*node, []*node) {
	if stored := t.storedAs(expression); stored != nil {
		return stored.node(), nil
	}
	added := sqlparse.ColumnOf("", t.freeName(name))
	return added, []*node{
		t.alter("ADD COLUMN %s %s MATERIALIZED %s", added, columnType, plain(expression)),
		t.alter("MATERIALIZE COLUMN %s", added),
	}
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
