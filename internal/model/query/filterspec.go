package query

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"

	"github.com/griddlehq/griddle/internal/base/urlpath"
	"github.com/griddlehq/griddle/internal/db/sqlast"
)

// Limits on the filters of one request.
const (
	MaxFilters      = 100
	MaxFilterValues = 1000
	// Each text to look for and each pattern costs a pass over the column.
	MaxFilterSearches = 100
	MaxPatternBytes   = 2000
)

// FilterSpec is a filter as a request spells it.
type FilterSpec struct {
	Field  string       `json:"field,omitempty"`
	Op     string       `json:"op,omitempty" doc:"is, is_not, contains, not_contains, matches, not_matches, gt, gte, lt, lte, is_set or not_set"`
	Values []Scalar     `json:"values,omitempty"`
	Any    []FilterSpec `json:"any,omitempty" doc:"Filters of which one must hold, in place of field, op and values"`
}

// Scalar is a JSON string, number or boolean, as the text that was sent.
type Scalar string

// UnmarshalJSON implements json.Unmarshaler.
func (s *Scalar) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		return json.Unmarshal(data, (*string)(s))
	case '{', '[', 'n':
		return errors.New("a filter value must be a string, a number or a boolean")
	}
	*s = Scalar(data)
	return nil
}

// Resolver finds a source's field by name. Its error says what there is instead.
type Resolver func(name string) (Field, error)

// ParseFilters checks specs against a source's fields. path is where they stand in the request.
func ParseFilters(path string, specs []FilterSpec, resolve Resolver) (All, error) {
	return NewFilterParser(resolve)(path, specs)
}

// NewFilterParser is ParseFilters for a request that has several lists, which the limits count together.
func NewFilterParser(resolve Resolver) func(path string, specs []FilterSpec) (All, error) {
	parser := filterParser{resolve: resolve}
	return func(path string, specs []FilterSpec) (All, error) { return parser.list(path, specs) }
}

type filterParser struct {
	resolve           Resolver
	filters, searches int
}

func (p *filterParser) list(path string, specs []FilterSpec) ([]Filter, error) {
	if p.filters += len(specs); p.filters > MaxFilters {
		return nil, Invalidf(path, "a request takes at most %d filters", MaxFilters)
	}
	filters := make([]Filter, len(specs))
	for i, spec := range specs {
		var err error
		if filters[i], err = p.filter(fmt.Sprintf("%s[%d]", path, i), spec); err != nil {
			return nil, err
		}
	}
	return filters, nil
}

var (
	negations   = map[string]string{"is_not": "is", "not_contains": "contains", "not_matches": "matches", "not_set": "is_set"}
	comparisons = map[string]sqlast.Operator{
		"gt": sqlast.Greater, "gte": sqlast.GreaterOrEqual, "lt": sqlast.Less, "lte": sqlast.LessOrEqual,
	}
)

func (p *filterParser) filter(path string, spec FilterSpec) (Filter, error) {
	if spec.Any != nil {
		if len(spec.Any) == 0 || spec.Field != "" || spec.Op != "" || spec.Values != nil {
			return nil, Invalidf(path+".any", "takes one or more filters, and no field, op or values beside it")
		}
		filters, err := p.list(path+".any", spec.Any)
		return Any(filters), err
	}
	if positive, negated := negations[spec.Op]; negated {
		spec.Op = positive
		filter, err := p.filter(path, spec)
		return Not{filter}, err
	}
	field, err := p.resolve(spec.Field)
	if err != nil {
		return nil, Invalidf(path+".field", "%v", err)
	}

	valuesPath := path + ".values"
	switch operator, compares := comparisons[spec.Op]; {
	case spec.Op == "is_set":
		return isSet(valuesPath, field, spec.Values)
	case spec.Op != "is" && spec.Op != "contains" && spec.Op != "matches" && !compares:
		return nil, Invalidf(path+".op", "%q is not one of is, is_not, contains, not_contains, matches, not_matches, "+
			"gt, gte, lt, lte, is_set and not_set", spec.Op)
	case len(spec.Values) == 0 || len(spec.Values) > MaxFilterValues:
		return nil, Invalidf(valuesPath, "takes 1 to %d values, not %d", MaxFilterValues, len(spec.Values))
	case spec.Op == "is":
		return oneOf(valuesPath, field, spec.Values)
	case compares:
		return comparison(valuesPath, field, operator, spec.Values)
	case field.Kind != String:
		return nil, Invalidf(path+".op", "%s needs text, and %s is a number", spec.Op, field.Name)
	default:
		return p.search(valuesPath, field, spec)
	}
}

func isSet(path string, field Field, values []Scalar) (Filter, error) {
	if len(values) > 0 {
		return nil, Invalidf(path, "is_set and not_set take no values")
	}
	return IsSet(field), nil
}

func oneOf(path string, field Field, scalars []Scalar) (Filter, error) {
	filter := In{Field: field}
	for i, scalar := range scalars {
		value := StringValue(string(scalar))
		if field.Kind != String {
			if value = scalar.numberFor(field); value.IsNull() || field.Kind == Int && value.Kind() == Float {
				return nil, Invalidf(fmt.Sprintf("%s[%d]", path, i), "%q is not a number that %s can hold", scalar, field.Name)
			}
		}
		filter.Values = append(filter.Values, value)
		if decoded := urlpath.Decode(string(scalar)); field.Path && decoded != string(scalar) {
			filter.Values = append(filter.Values, StringValue(decoded))
		}
	}
	return filter, nil
}

func comparison(path string, field Field, operator sqlast.Operator, values []Scalar) (Filter, error) {
	if len(values) != 1 {
		return nil, Invalidf(path, "a comparison takes one value, not %d", len(values))
	}
	value := values[0].numberFor(field)
	if value.IsNull() {
		if field.Kind != String {
			return nil, Invalidf(path+"[0]", "%q is not a number, as %s is", values[0], field.Name)
		}
		value = StringValue(string(values[0]))
	}
	return Compare{field, operator, value}, nil
}

func (p *filterParser) search(path string, field Field, spec FilterSpec) (Filter, error) {
	if p.searches += len(spec.Values); p.searches > MaxFilterSearches {
		return nil, Invalidf(path, "a request takes at most %d texts and patterns to look for", MaxFilterSearches)
	}
	var found Any
	for i, value := range spec.Values {
		text, decode, test := string(value), urlpath.Decode, func(text string) Filter { return Contains{field, text} }
		if spec.Op == "matches" {
			if err := CheckPattern(text); err != nil {
				return nil, Invalidf(fmt.Sprintf("%s[%d]", path, i), "%v", err)
			}
			decode, test = urlpath.DecodePattern, func(pattern string) Filter { return Matches{field, pattern} }
		}
		if found = append(found, test(text)); field.Path && decode(text) != text {
			found = append(found, test(decode(text)))
		}
	}
	return found, nil
}

// CheckPattern says what is wrong with an RE2 pattern, if anything.
func CheckPattern(pattern string) error {
	if len(pattern) > MaxPatternBytes {
		return fmt.Errorf("a regular expression may have at most %d bytes", MaxPatternBytes)
	}
	if _, err := regexp.Compile(pattern); err != nil {
		return fmt.Errorf("%q is not an RE2 regular expression: %w", pattern, err)
	}
	return nil
}

// numberFor is number, but keeps every digit of what only an Unsigned field can hold.
func (s Scalar) numberFor(field Field) Value {
	if integer, err := strconv.ParseUint(string(s), 10, 64); err == nil && field.Unsigned {
		return UnsignedValue(integer)
	}
	return s.number()
}

// number is the scalar as a finite number, or null.
func (s Scalar) number() Value {
	if integer, err := strconv.ParseInt(string(s), 10, 64); err == nil {
		return IntValue(integer)
	}
	if float, err := strconv.ParseFloat(string(s), 64); err == nil && !math.IsInf(float, 0) && !math.IsNaN(float) {
		return FloatValue(float)
	}
	return Value{}
}
