package schema

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
	"github.com/griddlehq/griddle/internal/model/fields"
	"github.com/griddlehq/griddle/internal/model/query"
)

// Column is one that Griddle's user may read.
type Column struct {
	Name, Type string
	// Alias marks one that is not stored, but computed at each read.
	Alias bool
	// Volatile marks one whose values can change while no part does.
	Volatile bool
	// Nest names the Nested column that it is an array of, if any.
	Nest string
	// expression is its default or its alias, as the engine prints it.
	expression string
	// derived, unless nil, is the value of one that the stored table lacks, such as a derived field.
	derived sqlast.Expr
	// problem, unless empty, is why it cannot be read.
	problem string
}

func (c Column) value() sqlast.Expr {
	if c.derived != nil {
		return c.derived
	}
	return sqlast.Name(c.Name)
}

// Bare takes off what does not bear on a type's values, and Nullable.
func Bare(declared string) (name string, arguments []string, nullable bool) {
	for {
		switch name, arguments = sqlparse.SplitCall(declared); name {
		case "Nullable":
			nullable = true
		case "LowCardinality", "SimpleAggregateFunction":
		default:
			return name, arguments, nullable
		}
		declared = arguments[len(arguments)-1]
	}
}

// reading is how values of some ClickHouse type become a field's.
type reading struct {
	meaning fields.Type
	// shape has no name.
	shape   query.Field
	convert func(sqlast.Expr) sqlast.Expr
	// units gives shape.Units, if shape has a Scale.
	units func(sqlast.Expr) sqlast.Expr
	// digits marks an integer that is too wide for a field, and is held as text.
	digits bool
}

const (
	hourMillis = 3_600_000
	// The most digits that a Float64, an Int64 and an Int128 always hold.
	floatDigits, int64Digits, int128Digits = 15, 18, 38
	// fewPlaces leaves a float's digits room for any likely whole part.
	fewPlaces = 6
)

var (
	narrowInteger = regexp.MustCompile(`^(U?Int(8|16|32)|Int64)$`)
	printedAsText = regexp.MustCompile(`^(Enum(8|16)|UUID|IPv[46]|FixedString)$`)
	wideInteger   = regexp.MustCompile(`^U?Int(128|256)$`)
)

func apply(function string) func(sqlast.Expr) sqlast.Expr {
	return func(value sqlast.Expr) sqlast.Expr { return sqlast.Call(function, value) }
}

func asItIs(value sqlast.Expr) sqlast.Expr { return value }

// finite makes NaN and the infinities missing values. JSON cannot spell them,
// and a minimum over a NaN depends on the order of the rows. Adding 0 makes -0 the same group as 0.
func finite(value sqlast.Expr) sqlast.Expr {
	return sqlast.Call("if", sqlast.Call("isFinite", value), sqlast.Op(sqlast.Call("toFloat64", value), sqlast.Plus, sqlast.Int(0)), sqlast.Null)
}

// readingOf is false for a type that no field can hold. zone is the one in which a Date begins.
func readingOf(declared, zone string) (reading, bool) {
	name, arguments, nullable := Bare(declared)
	as := func(meaning fields.Type, kind query.Kind, convert func(sqlast.Expr) sqlast.Expr) reading {
		return reading{meaning: meaning, shape: query.Field{Kind: kind, Nullable: nullable}, convert: convert}
	}
	var digits, places int
	if name == "Decimal" {
		digits, _ = strconv.Atoi(arguments[0])
		places, _ = strconv.Atoi(arguments[1])
	}
	switch {
	case name == "String":
		return as(fields.String, query.String, asItIs), true
	case printedAsText.MatchString(name):
		return as(fields.String, query.String, apply("toString")), true
	case wideInteger.MatchString(name), digits > int64Digits && places == 0:
		wide := as(fields.String, query.String, apply("toString"))
		wide.digits = true
		return wide, true
	case narrowInteger.MatchString(name), digits > 0 && places == 0:
		return as(fields.Integer, query.Int, apply("toInt64")), true
	case name == "UInt64":
		unsigned := as(fields.Integer, query.Int, asItIs)
		unsigned.shape.Unsigned = true
		return unsigned, true
	case name == "Bool":
		return as(fields.Boolean, query.Int, apply("toInt64")), true
	case name == "Float32" || name == "Float64" || name == "BFloat16":
		nullable = true
		return as(fields.Float, query.Float, finite), true
	case name == "Decimal":
		decimal := as(fields.Float, query.Float, apply("toFloat64"))
		if digits > floatDigits && places > fewPlaces {
			// The engine's own conversion rounds twice, and then 186667.2 does not equal 186667.2.
			decimal.convert = func(value sqlast.Expr) sqlast.Expr { return sqlast.Call("toFloat64", sqlast.Call("toString", value)) }
		}
		if digits <= int128Digits {
			decimal.shape.Scale = uint8(places)
			decimal.units = func(value sqlast.Expr) sqlast.Expr {
				return sqlast.Call("reinterpretAsInt128", sqlast.Call("toDecimal128", value, sqlast.Int(places)))
			}
		}
		return decimal, true
	case isTime(name):
		return as(fields.Time, query.Int, func(value sqlast.Expr) sqlast.Expr { return Millis(value, name, zone) }), true
	case name == "Array":
		return arrayReading(arguments[0], zone)
	default:
		return reading{}, false
	}
}

func isTime(name string) bool { return isDate(name) || name == "DateTime" || name == "DateTime64" }
func isDate(name string) bool { return name == "Date" || name == "Date32" }

// Millis is a time in Unix milliseconds.
func Millis(value sqlast.Expr, typeName, zone string) sqlast.Expr {
	switch {
	case typeName == "DateTime":
		return sqlast.Op(sqlast.Call("toInt64", value), sqlast.Times, sqlast.Int(1000))
	case isDate(typeName):
		value = sqlast.Call("toDateTime64", value, sqlast.Int(3), sqlast.TypeName(zone))
	}
	return sqlast.Call("toUnixTimestamp64Milli", value)
}

// each calls a function of a lambda and an array.
func each(function string, body func(sqlast.Expr) sqlast.Expr, values sqlast.Expr) sqlast.Expr {
	const item = sqlast.Name("_item")
	return sqlast.Call(function, sqlast.Lambda{Argument: item, Body: body(item)}, values)
}

func arrayReading(elementType, zone string) (reading, bool) {
	element, ok := readingOf(elementType, zone)
	if !ok || element.shape.Multi {
		return reading{}, false
	}
	array := element
	array.shape.Multi, array.shape.Nullable = true, false
	ofEach := func(convert func(sqlast.Expr) sqlast.Expr) func(sqlast.Expr) sqlast.Expr {
		return func(values sqlast.Expr) sqlast.Expr {
			if values = each("arrayMap", convert, values); element.shape.Nullable {
				values = each("arrayMap", apply("assumeNotNull"), each("arrayFilter", apply("isNotNull"), values))
			}
			return values
		}
	}
	if array.convert = ofEach(element.convert); element.units != nil {
		array.units = ofEach(element.units)
	}
	return array, true
}

// typedPaths gives the types that a JSON type's arguments declare, by path.
func typedPaths(arguments []string) map[string]string {
	paths := map[string]string{}
	for _, argument := range arguments {
		words := sqlparse.Split(argument, " ")
		if len(words) > 1 && words[0] != "SKIP" && !strings.HasPrefix(argument, "max_dynamic_") {
			paths[sqlparse.Unquote(words[0])] = strings.Join(words[1:], " ")
		}
	}
	return paths
}
