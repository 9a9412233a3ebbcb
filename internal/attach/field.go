package attach

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/fields"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/sqlast"
	"github.com/griddlehq/griddle/internal/tables"
)

// field is a column, a map's key or a JSON path.
type field struct {
	fields.Field
	column column
	value  sqlast.Expr
	// units is the value of a decimal's query.Field.Units.
	units sqlast.Expr
	// unchecked, unless nil, is value without a check that can fail a statement.
	unchecked sqlast.Expr
}

// A suffix overrides the type of a map's value or a JSON path.
const (
	asNumber = ":number"
	asText   = ":text"
)

func newField(name string, from column, how reading, stored sqlast.Expr) field {
	how.shape.Name = name
	made := field{Field: fields.Field{Name: name, Type: how.meaning, Field: how.shape, Untyped: how.digits}, column: from, value: how.convert(stored)}
	if how.units != nil {
		made.units = how.units(stored)
	}
	return made
}

// find looks a field up by its name: a column's, or "COLUMN.KEY".
func (t *table) find(name string) (field, bool) {
	if found, known := t.fields[name]; known {
		return found, true
	}
	for _, suffix := range []string{asText, asLong} {
		if base, cut := strings.CutSuffix(name, suffix); cut && !strings.HasSuffix(base, suffix) {
			if found, ok := t.find(base); ok && found.Field.Field.Kind == query.Int {
				return recast(found, suffix), true
			}
		}
	}
	for _, container := range t.containers {
		if key, inside := strings.CutPrefix(name, container.name+"."); inside && key != "" {
			return t.member(name, container, key)
		}
	}
	return field{}, false
}

func (t *table) member(name string, container column, key string) (field, bool) {
	key, number := strings.CutSuffix(key, asNumber)
	key, text := strings.CutSuffix(key, asText)
	var value sqlast.Expr
	var declared string
	if typeName, arguments, _ := bare(container.declared); typeName == "Map" {
		value, declared = entry(container, arguments, key)
	} else if strings.ContainsAny(key, ":^@`[]") {
		// Those would name a subcolumn of another sort.
		return field{}, false
	} else if value, declared = sqlast.Name(container.name+"."+key), typedPaths(arguments)[key]; declared == "" {
		value, declared = sqlast.Cast(value, "Nullable(String)"), "Nullable(String)"
		number = number || !text && t.attachment.Paths[container.name+"."+key] == fields.Float
	}

	if typeName, _, _ := bare(declared); typeName == "Array" && (number || text) {
		return field{}, false
	}
	switch {
	case number:
		value, declared = sqlast.Call("toFloat64OrNull", sqlast.Call("toString", value)), "Float64"
	case text:
		value, declared = sqlast.Cast(value, "Nullable(String)"), "Nullable(String)"
	}
	how, ok := readingOf(declared, t.zone.String())
	if !ok {
		return field{}, false
	}
	return newField(name, container, how, value), true
}

// entry is a map's value at a key, and its type. A key that is absent gives a null or an empty array.
func entry(container column, types []string, key string) (value sqlast.Expr, declared string) {
	var entries sqlast.Expr = sqlast.Name(container.name)
	if keyType, _, _ := bare(types[0]); keyType != "String" {
		entries = sqlast.Call("mapFromArrays", sqlast.Cast(sqlast.Call("mapKeys", entries), "Array(String)"), sqlast.Call("mapValues", entries))
	}
	bound := sqlast.Bind(clickhouse.String(key))
	value = sqlast.Call("arrayElement", entries, bound)
	if valueType, _, _ := bare(types[1]); valueType == "Array" {
		return value, types[1]
	}
	return sqlast.Call("if", sqlast.Call("mapContains", entries, bound), value, sqlast.Null), "Nullable(" + types[1] + ")"
}

// statementAlias matches the names that Griddle's statements give their own values, which would hide a column's.
var statementAlias = regexp.MustCompile(`^_(slot|surveyed_hour|rolled_start|(key|copy|state|stored)\d+)$`)

// addFields sorts the columns into fields, containers, and those that cannot be used.
func (t *table) addFields(columns []column) {
	t.fields, t.unusable = map[string]field{}, map[string]string{}
	for _, c := range columns {
		was, known := t.attachment.Columns[c.name]
		switch how, ok := readingOf(c.declared, t.zone.String()); {
		case statementAlias.MatchString(c.name):
			t.unusable[c.name] = fmt.Sprintf("column %q of %s has a name that Griddle's own statements use; rename it, or attach a view that does", c.name, t)
		case known && t.meaning(was) != "" && t.meaning(was) != t.meaning(c.declared):
			t.unusable[c.name] = fmt.Sprintf("column %q of %s has changed from %s to %s since it was attached; attach the table again to accept that",
				c.name, t, was, c.declared)
		case ok:
			t.fields[c.name] = newField(c.name, c, how, sqlast.Name(c.name))
			t.listed = append(t.listed, c.name)
		case t.meaning(c.declared) != "":
			t.containers = append(t.containers, c)
			t.unusable[c.name] = fmt.Sprintf("column %q of %s is a %s; name what is in it, as %s.KEY", c.name, t, c.declared, c.name)
		default:
			t.unusable[c.name] = fmt.Sprintf("column %q of %s has the unsupported type %s", c.name, t, c.declared)
			t.unsupported = append(t.unsupported, Column{Name: c.name, Type: c.declared})
		}
	}
	for name, was := range t.attachment.Columns {
		if !slices.ContainsFunc(columns, func(c column) bool { return c.name == name }) {
			t.unusable[name] = fmt.Sprintf("column %q (%s) of %s has been dropped or renamed since it was attached, or the grant on it revoked", name, was, t)
		}
	}

	// The longest name is tried first, as a column's own name can hold a dot.
	slices.SortStableFunc(t.containers, func(a, b column) int { return len(b.name) - len(a.name) })
	paths := slices.Collect(maps.Keys(t.attachment.Paths))
	for _, container := range t.containers {
		if typeName, arguments, _ := bare(container.declared); typeName == "JSON" {
			for path := range typedPaths(arguments) {
				paths = append(paths, container.name+"."+path)
			}
		}
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if found, ok := t.find(path); ok && !slices.Contains(t.listed, path) {
			t.fields[path], t.listed = found, append(t.listed, path)
		}
	}
}

// meaning is what two types share if a query over one still makes sense over the other. It is "" for an unsupported type.
func (t *table) meaning(declared string) string {
	if how, ok := readingOf(declared, t.zone.String()); ok {
		return fmt.Sprint(how.meaning, how.shape.Multi)
	}
	switch name, arguments, _ := bare(declared); name {
	case "JSON":
		return name
	case "Map":
		if how, ok := readingOf(arguments[1], t.zone.String()); ok {
			return fmt.Sprint(name, how.meaning, how.shape.Multi)
		}
	}
	return ""
}

// fieldOf gives back a field that find gave, or that of the time column.
func (t *table) fieldOf(of query.Field) field {
	if of == query.Time {
		return t.fields[t.attachment.Time]
	}
	found, ok := t.documentField(of)
	if !ok {
		found, ok = t.find(of.Name)
	}
	if !ok {
		// A build can outlast the column that it reads. The engine then says that it is gone.
		return field{value: sqlast.Name(of.Name)}
	}
	if found.units != nil && of == found.Field.Field.Units() {
		found.Field.Field, found.value = of, found.units
	}
	return found
}

// row implements query.Row.
func (t *table) row(of query.Field) sqlast.Expr { return t.fieldOf(of).value }

// fieldsOf lists what a query reads, query.Time first and the rest by name.
func fieldsOf(q *query.Query) []query.Field {
	read := slices.DeleteFunc(append(q.Fields(""), query.FieldsOf(q.Filter)...), func(f query.Field) bool { return f == query.Time })
	slices.SortFunc(read, func(a, b query.Field) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	return append([]query.Field{query.Time}, slices.Compact(read)...)
}

// entry is the table as /query and /sources see it.
func (t *table) entry(src *Source) *tables.Table {
	listed := &tables.Table{Source: src, Kind: "attached", Fields: fields.Set{Unusable: t.unusable}}
	for _, name := range t.listed {
		listed.Fields.Listed = append(listed.Fields.Listed, t.fields[name].Field)
	}
	for _, container := range t.containers {
		listed.Fields.Families = append(listed.Fields.Families, fields.Family{Pattern: container.name + ".KEY", Find: func(name string) (fields.Field, bool) {
			found, ok := t.find(name)
			return found.Field, ok
		}})
	}
	if t.attachment.Tenant != "" {
		listed.Tenant = t.fields[t.attachment.Tenant].Field.Field
	}
	return listed
}
