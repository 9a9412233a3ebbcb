package wire

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Output is JSON to be written. A nil Output is null.
type Output interface{ appendTo([]byte) []byte }

// Marshal writes output.
func Marshal(output Output) json.RawMessage { return appendOutput(nil, output) }

func appendOutput(text []byte, output Output) []byte {
	if output == nil {
		return append(text, "null"...)
	}
	return output.appendTo(text)
}

// The kinds of Output.
type (
	String string
	Int    int64
	Bool   bool
	// Double is written as Java writes it, in quotes if it is not finite.
	Double float64
	// Raw is JSON already.
	Raw   string
	Array []Output
	// Object keeps its members in order.
	Object []Member
)

// Member is a key of an Object and its value.
type Member struct {
	Key   string
	Value Output
}

// With is the object with one more member. Like append, it may reuse o.
func (o Object) With(key string, value Output) Object { return append(o, Member{key, value}) }

// One is an object of one member.
func One(key string, value Output) Object { return Object{{key, value}} }

// Strings is an array of texts.
func Strings(texts []string) Array {
	array := make(Array, len(texts))
	for i, text := range texts {
		array[i] = String(text)
	}
	return array
}

// Finite is a Double, or null if the number is not finite.
func Finite(number float64) Output {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return nil
	}
	return Double(number)
}

// String is Java's Double.toString, which the keys of ranges and percentiles are made of.
func (d Double) String() string {
	number := float64(d)
	switch size := math.Abs(number); {
	case math.IsNaN(number):
		return "NaN"
	case math.IsInf(number, 1):
		return "Infinity"
	case math.IsInf(number, -1):
		return "-Infinity"
	case size == 0 || 1e-3 <= size && size < 1e7:
		return withPoint(strconv.FormatFloat(number, 'f', -1, 64))
	}
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(number, 'E', -1, 64), "E")
	power, _ := strconv.Atoi(exponent)
	return withPoint(digits) + "E" + strconv.Itoa(power)
}

func withPoint(digits string) string {
	if strings.Contains(digits, ".") {
		return digits
	}
	return digits + ".0"
}

func (d Double) appendTo(text []byte) []byte {
	if Finite(float64(d)) == nil {
		return String(d.String()).appendTo(text)
	}
	return append(text, d.String()...)
}

func (s String) appendTo(text []byte) []byte {
	text, _ = jsontext.AppendQuote(text, s) // Invalid UTF-8 is written as U+FFFD.
	return text
}

func (i Int) appendTo(text []byte) []byte  { return strconv.AppendInt(text, int64(i), 10) }
func (b Bool) appendTo(text []byte) []byte { return strconv.AppendBool(text, bool(b)) }
func (r Raw) appendTo(text []byte) []byte  { return append(text, r...) }

func (a Array) appendTo(text []byte) []byte {
	text = append(text, '[')
	for i, item := range a {
		if i > 0 {
			text = append(text, ',')
		}
		text = appendOutput(text, item)
	}
	return append(text, ']')
}

func (o Object) appendTo(text []byte) []byte {
	text = append(text, '{')
	for i, member := range o {
		if i > 0 {
			text = append(text, ',')
		}
		text = appendOutput(append(String(member.Key).appendTo(text), ':'), member.Value)
	}
	return append(text, '}')
}
