package clickhouse

import (
	"strconv"
	"strings"
	"time"
)

// Params are a statement's bound values by name.
type Params map[string]Param

// Param is a value in the text form that ClickHouse parses for its type.
type Param struct {
	Type string
	Text string
}

var (
	// A bare parameter is parsed like a TSV field, one in an array like a literal.
	bareEscaper   = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`, "\x00", `\0`)
	quotedEscaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\x00", `\0`)
)

// String binds any bytes as a String.
func String(value string) Param { return Param{"String", bareEscaper.Replace(value)} }

// Identifier binds the name of a database, table or column.
func Identifier(name string) Param { return Param{"Identifier", name} }

// Int binds an Int64.
func Int(value int64) Param { return Param{"Int64", strconv.FormatInt(value, 10)} }

// Uint binds a UInt64.
func Uint(value uint64) Param { return Param{"UInt64", strconv.FormatUint(value, 10)} }

// Float binds a Float64.
func Float(value float64) Param { return Param{"Float64", strconv.FormatFloat(value, 'g', -1, 64)} }

// Time binds an instant, to the millisecond.
func Time(value time.Time) Param {
	return Param{"DateTime64(3, 'UTC')", value.UTC().Format("2006-01-02 15:04:05.000")}
}

// Seconds binds an instant from 1970 to 2106 as a DateTime.
func Seconds(value time.Time) Param {
	return Param{"DateTime('UTC')", value.UTC().Format(time.DateTime)}
}

// Strings binds an Array(String).
func Strings(values []string) Param {
	return array("String", values, func(value string) string { return "'" + quotedEscaper.Replace(value) + "'" })
}

// Ints binds an Array(Int64).
func Ints(values []int64) Param {
	return array("Int64", values, func(value int64) string { return Int(value).Text })
}

// Uints binds an Array(UInt64).
func Uints(values []uint64) Param {
	return array("UInt64", values, func(value uint64) string { return Uint(value).Text })
}

// Floats binds an Array(Float64).
func Floats(values []float64) Param {
	return array("Float64", values, func(value float64) string { return Float(value).Text })
}

func array[T any](element string, values []T, text func(T) string) Param {
	items := make([]string, len(values))
	for i, value := range values {
		items[i] = text(value)
	}
	return Param{"Array(" + element + ")", "[" + strings.Join(items, ",") + "]"}
}
