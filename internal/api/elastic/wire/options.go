package wire

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/api/elastic/eserr"
)

// Options is an object whose keys are taken one by one. It keeps the first
// failure, so a parser reads straight through and asks Close at the end, which
// also refuses any key that nothing took.
type Options struct {
	name    string
	untaken []Value
	err     error
	// malformed is the type of the errors about the object's form.
	malformed string
}

// Options opens an object of a query or of the request itself.
func (v Value) Options() *Options { return v.open("parsing_exception") }

// Settings opens an object of an aggregation, whose faults clients know under another type.
func (v Value) Settings() *Options { return v.open("x_content_parse_exception") }

func (v Value) open(malformed string) *Options {
	options := &Options{name: v.Name, malformed: malformed}
	options.untaken, options.err = v.Members()
	return options
}

// Name is the key that the object stands under.
func (o *Options) Name() string { return o.name }

// InQuery reports whether the object was opened by Options, and not by Settings.
func (o *Options) InQuery() bool { return o.malformed == "parsing_exception" }

// Check notes a failure, if it is the first, and reports whether there has been none.
func (o *Options) Check(err error) bool {
	if o.err == nil {
		o.err = err
	}
	return o.err == nil
}

// Malformed notes a fault in the object's form.
func (o *Options) Malformed(format string, arguments ...any) {
	failure := eserr.Parsing("[%s] "+format, append([]any{o.name}, arguments...)...)
	failure.Type = o.malformed
	o.Check(failure)
}

// Failed reports whether there has been a failure.
func (o *Options) Failed() bool { return o.err != nil }

// Close gives the first failure, or else names a key that was not taken.
func (o *Options) Close() error {
	if len(o.untaken) > 0 {
		o.Malformed("does not support [%s]", o.untaken[0].Name)
	}
	return o.err
}

// Rest takes all the keys that are left.
func (o *Options) Rest() []Value {
	rest := o.untaken
	o.untaken = nil
	return rest
}

// Take gives a key's value, under the first of its names that the object has.
func (o *Options) Take(names ...string) Value {
	for _, name := range names {
		if at := slices.IndexFunc(o.untaken, func(member Value) bool { return member.Name == name }); at >= 0 {
			member := o.untaken[at]
			o.untaken = slices.Delete(o.untaken, at, at+1)
			return member
		}
	}
	return Value{Name: names[0]}
}

// Need is Take for a key that must be there.
func (o *Options) Need(name string) Value {
	value := o.Take(name)
	if !value.Present() {
		o.Malformed("needs [%s]", name)
	}
	return value
}

// Read converts a value, or gives otherwise if it is absent or the conversion fails.
func Read[T any](o *Options, value Value, otherwise T, convert func(Value) (T, error)) T {
	if !value.Present() {
		return otherwise
	}
	converted, err := convert(value)
	if failure, ok := errors.AsType[*eserr.Error](err); ok && failure.Type == "parsing_exception" && !value.IsObject() {
		o.Malformed("%s", failure.Reason)
	}
	if !o.Check(err) {
		return otherwise
	}
	return converted
}

// Each converts the items of a list.
func Each[T any](o *Options, list Value, convert func(Value) (T, error)) []T {
	var converted []T
	for _, item := range list.Items() {
		next, err := convert(item)
		if !o.Check(err) {
			return nil
		}
		converted = append(converted, next)
	}
	return converted
}

// Text takes a string.
func (o *Options) Text(name, otherwise string) string {
	return Read(o, o.Take(name), otherwise, Value.Text)
}

// NeedText takes a string that must be there.
func (o *Options) NeedText(name string) string { return Read(o, o.Need(name), "", Value.Text) }

// Bool takes a boolean.
func (o *Options) Bool(name string, otherwise bool) bool {
	return Read(o, o.Take(name), otherwise, Value.Bool)
}

// Float takes a number.
func (o *Options) Float(name string, otherwise float64) float64 {
	return Read(o, o.Take(name), otherwise, Value.Float)
}

// Int takes a whole number that is not below least.
func (o *Options) Int(name string, otherwise, least int) int {
	value := o.Take(name)
	number := Read(o, value, otherwise, Value.Int)
	if value.Present() && number < least {
		o.Malformed("[%s] must be at least %d, not %d", name, least, number)
		return otherwise
	}
	return number
}

// AnyInt takes a whole number of either sign.
func (o *Options) AnyInt(name string, otherwise int) int {
	return o.Int(name, otherwise, math.MinInt32)
}

// Choice takes one of some words, in any case. The first is the default.
func (o *Options) Choice(name string, words ...string) string {
	word := strings.ToLower(o.Text(name, words[0]))
	if !slices.Contains(words, word) {
		named := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "" })
		o.Malformed("does not support [%s] as [%s]; it takes %s", word, name, strings.Join(named, ", "))
		return words[0]
	}
	return word
}

// OptionsOr is Options for an object that may be given as the value of its main key alone.
func (v Value) OptionsOr(main string) *Options { return v.expanded(main).Options() }

// SettingsOr is to Settings what OptionsOr is to Options.
func (v Value) SettingsOr(main string) *Options { return v.expanded(main).Settings() }

func (v Value) expanded(main string) Value {
	if v.IsObject() || !v.Present() {
		return v
	}
	return From(v.Name, One(main, v.Raw()))
}

// Has reports whether a key is there to be taken.
func (o *Options) Has(name string) bool {
	return slices.ContainsFunc(o.untaken, func(member Value) bool { return member.Name == name && member.Present() })
}
