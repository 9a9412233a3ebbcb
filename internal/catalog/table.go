package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/source"
)

// Table is a source, and what a request can name in it.
type Table struct {
	Source source.Source
	// WithBots is the source with bots' rows too, if it leaves them out.
	WithBots source.Source
	// Kind says where it comes from: "builtin", "attached" or "index".
	Kind string
	// Grain is that of its rows.
	Grain  query.Grain
	Fields []Field
	// Seen, unless nil, looks up the members of Families that the rows have, for a listing.
	Seen func(context.Context) ([]Field, error)
	// Families are the fields that cannot be listed, such as the keys of a map.
	Families []Family
	// Unusable says what is wrong with each name that a person might take for a field.
	Unusable map[string]string
	// Tenant is the field that a tenant's token is pinned to. It is zero if there is none.
	Tenant query.Field
	// Billed says that invoices are made from its counts, so distinct is never estimated.
	Billed bool
}

// Builtin is the Kind of Griddle's own sources.
const Builtin = "builtin"

// Type is what a field's values mean to a person.
type Type string

// The types, each with the query.Kind that holds it.
const (
	String  Type = "string"  // String
	Integer Type = "integer" // Int
	Float   Type = "float"   // Float
	Boolean Type = "boolean" // Int, 0 or 1
	Time    Type = "time"    // Int, of Unix milliseconds
	ID      Type = "id"      // Hash, which can only be counted
)

// Field is a field as a request names it. The one that times the rows is query.Time.
type Field struct {
	Name  string
	Type  Type
	Field query.Field
	// Untyped marks text that may be read as a number, as that of a Family's members may.
	Untyped bool
}

// Plain is a field under its own name, whose kind gives its type.
func Plain(field query.Field) Field {
	types := map[query.Kind]Type{query.String: String, query.Int: Integer, query.Float: Float, query.Hash: ID}
	return Field{Name: field.Name, Type: types[field.Kind], Field: field}
}

// Family is fields whose names follow a pattern.
type Family struct {
	// Pattern is for people, such as "property:NAME".
	Pattern string
	Find    func(name string) (Field, bool)
}

// Field finds a field by name. Its error says what there is instead.
func (t *Table) Field(name string) (Field, error) {
	if at := slices.IndexFunc(t.Fields, func(field Field) bool { return field.Name == name }); at >= 0 {
		return t.Fields[at], nil
	}
	if reason, known := t.Unusable[name]; known {
		return Field{}, errors.New(reason)
	}
	var names []string
	for _, family := range t.Families {
		if field, found := family.Find(name); found {
			field.Untyped = true
			return field, nil
		}
		names = append(names, family.Pattern)
	}
	for i, field := range t.Fields {
		names = slices.Insert(names, i, field.Name)
	}
	return Field{}, fmt.Errorf("%q is not a field; there are %s", name, someOf(names))
}

// pin keeps a tenant's rows. A number is a tenant only as it is printed, so "07" is not 7.
func (t *Table) pin(tenant string) query.Filter {
	if t.Tenant.Kind == query.String {
		return query.Is(t.Tenant, tenant)
	}
	pin := query.In{Field: t.Tenant}
	if id, err := strconv.ParseInt(tenant, 10, 64); err == nil && strconv.FormatInt(id, 10) == tenant {
		pin.Values = []query.Value{query.IntValue(id)}
	}
	if id, err := strconv.ParseUint(tenant, 10, 64); err == nil && t.Tenant.Unsigned && strconv.FormatUint(id, 10) == tenant {
		pin.Values = []query.Value{query.UnsignedValue(id)}
	}
	return pin
}
