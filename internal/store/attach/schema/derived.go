package schema

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
	"github.com/griddlehq/griddle/internal/model/query"
)

// DerivedField is a field that is worked out from a row's columns, in one of three ways.
type DerivedField struct {
	Name       string      `json:"name"`
	JSON       *JSONPath   `json:"json,omitempty" doc:"A value inside a String column that holds JSON."`
	Entry      *ArrayEntry `json:"entry,omitempty" doc:"The value of one key, where keys and values are two arrays."`
	Expression string      `json:"expression,omitempty" doc:"ClickHouse SQL that depends on the row alone."`
	Number     bool        `json:"number,omitempty" doc:"Reads the value as a float, which is missing where it is no number."`
}

// JSONPath is a place in a JSON document.
type JSONPath struct {
	Column string   `json:"column"`
	Path   []string `json:"path" minItems:"1" doc:"The keys, from the outermost."`
}

// ArrayEntry is a key of parallel arrays.
type ArrayEntry struct {
	Keys   string `json:"keys" doc:"The column of keys."`
	Values string `json:"values" doc:"The column of values."`
	Key    string `json:"key"`
}

// deriveColumns gives a column for each of the spec's derived fields. One that no longer works says so when it is named.
func (t *Table) deriveColumns(ctx context.Context, db clickhouse.DB, attaching bool) (derived []Column, err error) {
	for i, field := range t.Spec.Derived {
		column, err := t.derive(ctx, db, field)
		if slices.ContainsFunc(derived, func(earlier Column) bool { return earlier.Name == field.Name }) {
			err = notOfTheRow("another field has that name")
		}
		switch reason, refused := errors.AsType[notOfTheRow](err); {
		case refused && attaching:
			return nil, query.Invalidf(fmt.Sprintf("fields[%d]", i), "%q: %s", field.Name, reason)
		case refused:
			column = Column{Name: field.Name, problem: fmt.Sprintf("field %q of %s can no longer be worked out: %s", field.Name, t, reason)}
		case err != nil:
			return nil, err
		}
		derived = append(derived, column)
	}
	return derived, nil
}

func (t *Table) derive(ctx context.Context, db clickhouse.DB, field DerivedField) (Column, error) {
	if field.Name == "" || field.Name == t.Spec.Time || strings.HasPrefix(field.Name, "_") || strings.HasPrefix(field.Name, "$") || strings.Contains(field.Name, ":") {
		return Column{}, notOfTheRow("a field's name cannot be empty or the time column's, begin with _ or $, or hold a colon")
	}
	node, err := field.tree(ctx, db)
	if err != nil {
		return Column{}, err
	}
	compiled, err := compile(node, t.columns)
	if err != nil {
		return Column{}, err
	}
	value := compiled.value
	if field.Number {
		value = sqlast.Call("toFloat64OrNull", sqlast.Call("toString", value))
	}
	if len(compiled.columns) == 0 {
		return Column{}, notOfTheRow("it reads no column")
	}
	declared, err := t.typeOf(ctx, db, value)
	if err != nil {
		return Column{}, err
	}
	if _, supported := readingOf(declared, t.Zone.String()); !supported {
		return Column{}, notOfTheRowf("no field can hold its type, %s", declared)
	}
	return Column{Name: field.Name, Type: declared, Alias: true, Volatile: t.anyVolatile(compiled.columns), derived: value}, nil
}

// tree is the field as an expression. A path or a key that is absent gives a null.
func (f DerivedField) tree(ctx context.Context, db clickhouse.DB) (*sqlparse.Node, error) {
	switch {
	case f.JSON != nil && f.Entry == nil && f.Expression == "":
		arguments := []*sqlparse.Node{sqlparse.Named(f.JSON.Column)}
		for _, key := range f.JSON.Path {
			arguments = append(arguments, sqlparse.Text(key))
		}
		return sqlparse.Func("JSONExtract", append(arguments, sqlparse.Text("Nullable(String)"))...), nil
	case f.JSON == nil && f.Entry != nil && f.Expression == "":
		position := sqlparse.Func("indexOf", sqlparse.Named(f.Entry.Keys), sqlparse.Text(f.Entry.Key))
		return sqlparse.Func("arrayElement", sqlparse.Named(f.Entry.Values), sqlparse.Func("nullIf", position, sqlparse.Number(0))), nil
	case f.JSON == nil && f.Entry == nil && f.Expression != "":
		return parseExpression(ctx, db, f.Expression)
	default:
		return nil, notOfTheRow("give exactly one of json, entry and expression")
	}
}

// typeOf asks the engine for the type of an expression of the table's columns, and reads no row.
func (t *Table) typeOf(ctx context.Context, db clickhouse.DB, value sqlast.Expr) (declared string, err error) {
	probe := sqlast.Render(sqlast.Select{Columns: []sqlast.Expr{sqlast.Call("toTypeName", sqlast.Fold("any", value))}, From: t.Name(), Where: sqlast.Int(0)})
	probe.Tag = describeTag
	err = clickhouse.Scan(ctx, db, probe, &declared)
	if failure, fromEngine := errors.AsType[*clickhouse.Error](err); fromEngine && clickhouse.Outage(err) == "" {
		reason, _, _ := strings.Cut(failure.Message, "In scope")
		return "", notOfTheRow(strings.TrimRight(reason, ": "))
	}
	return declared, err
}

func (t *Table) anyVolatile(columns []string) bool {
	return slices.ContainsFunc(columns, func(name string) bool { return t.columns[name].Volatile })
}
