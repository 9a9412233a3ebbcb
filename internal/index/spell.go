package index

import (
	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/index/mapping"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/sqlast"
)

// holding is a path and a class under which some of a table's rows have values.
type holding struct {
	path  string
	class mapping.Class
	shape Shape
}

// spell writes a field over a table that has those holdings of it. A row has values in one at most.
func spell(field query.Field, holdings []holding) sqlast.Expr {
	parts := make([]sqlast.Expr, len(holdings))
	for i, h := range holdings {
		if field.Multi {
			parts[i] = spellArray(h.path, h.class, h.shape, field.Kind)
		} else {
			parts[i] = spellScalar(h.path, h.class, field.Nullable || len(holdings) > 1, field.Kind)
		}
	}
	switch {
	case len(parts) == 1:
		return parts[0]
	case field.Multi && len(parts) == 0:
		return sqlast.Cast(sqlast.Call("array"), "Array("+field.Kind.Type()+")")
	case field.Multi:
		return sqlast.Call("arrayConcat", parts...)
	case len(parts) == 0:
		return sqlast.Cast(sqlast.Null, "Nullable("+field.Kind.Type()+")")
	case field.Nullable:
		return sqlast.Call("coalesce", parts...)
	default:
		return sqlast.Call("assumeNotNull", sqlast.Call("coalesce", parts...))
	}
}

var noTextValue = sqlast.Bind(clickhouse.String(noText))

func spellScalar(path string, class mapping.Class, nullable bool, kind query.Kind) sqlast.Expr {
	var value sqlast.Expr = column{path, class, false}.name()
	switch {
	case class.Textual() && nullable:
		return sqlast.Call("nullIf", value, noTextValue)
	case class.Textual():
		return value
	case !nullable:
		value = sqlast.Call("assumeNotNull", value)
	}
	if class == mapping.Boolean || class == mapping.Float || kind != class.Kind() {
		return sqlast.Call("to"+kind.Type(), value)
	}
	return value
}

func spellArray(path string, class mapping.Class, shape Shape, kind query.Kind) sqlast.Expr {
	var parts []sqlast.Expr
	if shape&scalars != 0 {
		scalar := column{path, class, false}.name()
		present := sqlast.Call("isNotNull", scalar)
		if class.Textual() {
			present = sqlast.Op(scalar, sqlast.NotEqual, noTextValue)
		}
		parts = append(parts, sqlast.Call("arrayResize", sqlast.Call("array", spellScalar(path, class, false, kind)), sqlast.Call("toUInt8", present)))
	}
	if shape&arrays != 0 {
		parts = append(parts, column{path, class, true}.name())
	}
	if len(parts) == 2 {
		parts[0] = sqlast.Call("arrayConcat", parts[0], sqlast.Cast(parts[1], "Array("+kind.Type()+")"))
	}
	return sqlast.Cast(parts[0], "Array("+kind.Type()+")")
}

// spellText writes a text field's tokens. A row that has none gives "".
func spellText(holdings []holding) sqlast.Expr {
	parts := make([]sqlast.Expr, len(holdings))
	for i, h := range holdings {
		parts[i] = column{h.path, mapping.Text, false}.name()
	}
	switch len(parts) {
	case 0:
		return sqlast.Call("materialize", sqlast.Bind(clickhouse.String("")))
	case 1:
		return parts[0]
	default:
		return sqlast.Call("concat", parts...)
	}
}
