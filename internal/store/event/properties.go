package event

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// Properties are the members of a JSON object, in order. If a name comes twice,
// the first counts, as it does in ClickHouse.
type Properties []Property

// Property is one named value.
type Property struct {
	Name  string
	Value Value
}

// Value is the JSON text of one value, so a number keeps every digit that it was
// sent with. Convert only valid JSON to it. The zero Value is an absent one.
type Value string

// Text makes a JSON string.
func Text(text string) Value {
	return Value(appendText(make([]byte, 0, 256), text))
}

// Int makes a JSON integer.
func Int(number int64) Value { return Value(strconv.FormatInt(number, 10)) }

// Float makes a JSON number, or null where JSON has none.
func Float(number float64) Value {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return "null"
	}
	return Value(strconv.FormatFloat(number, 'f', -1, 64))
}

// Bool makes true or false.
func Bool(truth bool) Value { return Value(strconv.FormatBool(truth)) }

// Text is what a string says, "" for null, and the JSON of anything else.
func (v Value) Text() string {
	switch {
	case v == "null":
		return ""
	case !v.isString():
		return string(v)
	case strings.IndexByte(string(v), '\\') < 0:
		return string(v[1 : len(v)-1])
	default:
		return gjson.Parse(string(v)).Str
	}
}

// Float reads a finite number, or a string of one, as a CSV file gives it.
func (v Value) Float() (float64, bool) {
	if v == "" {
		return 0, false
	}
	number, err := strconv.ParseFloat(v.Text(), 64)
	return number, err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
}

// IsTrue reports whether the value is true, or a string of it.
func (v Value) IsTrue() bool { return v.Text() == "true" }

// Compact is the value without white space between its tokens.
func (v Value) Compact() Value {
	if !v.isNested() {
		return v
	}
	return Value(gjson.Get(string(v), "@ugly").Raw)
}

func (v Value) isString() bool { return len(v) >= 2 && v[0] == '"' }
func (v Value) isNested() bool { return v != "" && (v[0] == '{' || v[0] == '[') }

// Get is the value of the named property, or the zero Value.
func (p Properties) Get(name string) Value {
	for _, property := range p {
		if property.Name == name {
			return property.Value
		}
	}
	return ""
}

// Set adds the named property, or replaces its value.
func (p *Properties) Set(name string, value Value) {
	for i := range *p {
		if (*p)[i].Name == name {
			(*p)[i].Value = value
			return
		}
	}
	*p = append(*p, Property{name, value})
}

// SetText sets the named property to a string.
func (p *Properties) SetText(name, text string) { p.Set(name, Text(text)) }

// Delete removes the named property.
func (p *Properties) Delete(name string) {
	*p = slices.DeleteFunc(*p, func(property Property) bool { return property.Name == name })
}

// AppendJSON appends the properties as a JSON object on one line.
func (p Properties) AppendJSON(out []byte) []byte {
	out = append(out, '{')
	for i, property := range p {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(appendText(out, property.Name), ':')
		out = append(out, cmp.Or(property.Value.Compact(), "null")...)
	}
	return append(out, '}')
}

// MarshalJSON writes a JSON object.
func (p Properties) MarshalJSON() ([]byte, error) { return p.AppendJSON(nil), nil }

// UnmarshalJSON reads a JSON object or null.
func (p *Properties) UnmarshalJSON(data []byte) (err error) {
	*p, err = propertiesOf(gjson.ParseBytes(data))
	return err
}

func propertiesOf(object gjson.Result) (Properties, error) {
	if object.Type == gjson.Null {
		return nil, nil
	}
	if !object.IsObject() {
		return nil, errors.New("properties must be an object")
	}
	properties := make(Properties, 0, min(strings.Count(object.Raw, `":`), 128))
	for name, value := range object.ForEach {
		properties = append(properties, Property{name.Str, Value(value.Raw)})
	}
	return properties, nil
}

// appendText appends a JSON string. Most text is plain and is only copied.
func appendText(out []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return gjson.AppendJSONString(out, text)
		}
	}
	return append(append(append(out, '"'), text...), '"')
}
