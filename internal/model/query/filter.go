package query

import (
	"regexp/syntax"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
)

// Filter keeps some rows.
type Filter interface {
	// Condition is true or false for every row, never null.
	Condition(Row) sqlast.Expr
}

// Condition is the filter's condition, or true if there is no filter.
func Condition(filter Filter, row Row) sqlast.Expr {
	if filter == nil {
		return sqlast.Bool(true)
	}
	return filter.Condition(row)
}

// FieldsOf lists the fields that a filter reads.
func FieldsOf(filter Filter) []Field {
	return fieldsRead(func(row Row) { Condition(filter, row) })
}

// Conjuncts lists the filters that must all hold for filter to hold.
func Conjuncts(filter Filter) All {
	switch filter := filter.(type) {
	case nil:
		return nil
	case All:
		var parts All
		for _, part := range filter {
			parts = append(parts, Conjuncts(part)...)
		}
		return parts
	default:
		return All{filter}
	}
}

// All keeps the rows that pass every filter.
type All []Filter

// Condition implements Filter.
func (a All) Condition(row Row) sqlast.Expr { return sqlast.And(conditions(a, row)...) }

// Any keeps the rows that pass at least one filter.
type Any []Filter

// Condition implements Filter.
func (a Any) Condition(row Row) sqlast.Expr { return sqlast.Or(conditions(a, row)...) }

func conditions(filters []Filter, row Row) []sqlast.Expr {
	parts := make([]sqlast.Expr, len(filters))
	for i, filter := range filters {
		parts[i] = Condition(filter, row)
	}
	return parts
}

// Not keeps the rows that Filter drops.
type Not struct{ Filter Filter }

// Condition implements Filter.
func (n Not) Condition(row Row) sqlast.Expr { return sqlast.Not(Condition(n.Filter, row)) }

// In keeps the rows in which the field has one of the values.
type In struct {
	Field  Field
	Values []Value
}

// Is keeps the rows in which a text field has one of the texts.
func Is(field Field, texts ...string) In {
	values := make([]Value, len(texts))
	for i, text := range texts {
		values[i] = StringValue(text)
	}
	return In{field, values}
}

// Condition implements Filter.
func (f In) Condition(row Row) sqlast.Expr {
	if f.Field.EmptyIsUnset() {
		return OneOf(row(f.Field), String, f.Values)
	}
	return row.Test(f.Field, func(value sqlast.Expr) sqlast.Expr { return OneOf(value, f.Field.Kind, f.Values) })
}

// OneOf is the condition that value is in the list.
func OneOf(value sqlast.Expr, kind Kind, list []Value) sqlast.Expr {
	switch coded, isCoded := value.(Coded); {
	case len(list) == 0:
		return sqlast.Bool(false)
	case isCoded:
		return coded.Dictionary.OneOf(coded, list)
	case len(list) == 1:
		return sqlast.Op(value, sqlast.Equal, sqlast.Bind(list[0].Param()))
	default:
		return sqlast.Op(value, sqlast.In, sqlast.Bind(ListParam(kind, list)))
	}
}

// Contains keeps the rows in which the field holds Text, letter for letter.
type Contains struct {
	Field Field
	Text  string
}

// Condition implements Filter.
func (f Contains) Condition(row Row) sqlast.Expr {
	return row.Test(f.Field, func(value sqlast.Expr) sqlast.Expr {
		return sqlast.Op(sqlast.Call("position", value, sqlast.Bind(clickhouse.String(f.Text))), sqlast.Greater, sqlast.Int(0))
	})
}

// Matches keeps the rows in which an RE2 pattern matches somewhere in the field.
type Matches struct {
	Field   Field
	Pattern string
}

// Condition implements Filter.
func (f Matches) Condition(row Row) sqlast.Expr {
	// ClickHouse lets a dot match a newline, which RE2 does not.
	pattern := sqlast.Bind(clickhouse.String("(?-s)" + withEscapedBrackets(f.Pattern)))
	return row.Test(f.Field, func(value sqlast.Expr) sqlast.Expr { return sqlast.Call("match", value, pattern) })
}

// withEscapedBrackets respells a pattern such as [^]]+. ClickHouse takes a class's
// first bracket for its end, and then demands what follows as literal text.
func withEscapedBrackets(pattern string) string {
	if strings.Contains(pattern, "[]") || strings.Contains(pattern, "[^]") {
		if parsed, err := syntax.Parse(pattern, syntax.Perl); err == nil {
			return parsed.String()
		}
	}
	return pattern
}

// Compare keeps the rows in which the field stands in that relation to Value.
// Held against a number, a text field is read as one, and fails if it is none.
type Compare struct {
	Field    Field
	Operator sqlast.Operator
	Value    Value
}

// Condition implements Filter.
func (f Compare) Condition(row Row) sqlast.Expr {
	operand := sqlast.Bind(f.Value.Param())
	return row.Test(f.Field, func(value sqlast.Expr) sqlast.Expr {
		if f.Field.Kind == String && f.Value.Kind() != String {
			number := sqlast.Call("toFloat64OrNull", value)
			return sqlast.Call("ifNull", sqlast.Op(number, f.Operator, operand), sqlast.Bool(false))
		}
		return sqlast.Op(value, f.Operator, operand)
	})
}

// Exists keeps the rows in which the field has a value.
type Exists struct{ Field Field }

// Condition implements Filter.
func (f Exists) Condition(row Row) sqlast.Expr {
	if f.Field.Multi {
		return sqlast.Call("notEmpty", row(f.Field))
	}
	return row.Test(f.Field, func(sqlast.Expr) sqlast.Expr { return sqlast.Bool(true) })
}

// IsSet keeps the rows in which the field is set. Text that cannot be missing is "" where it is not.
func IsSet(field Field) Filter {
	if field.EmptyIsUnset() {
		return Not{Is(field, "")}
	}
	return Exists{field}
}
