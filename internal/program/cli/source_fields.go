package cli

import (
	"errors"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
	"github.com/griddlehq/griddle/internal/store/attach/schema"
)

var (
	jsonPathForm   = regexp.MustCompile(`^([^:]+):(.+)$`)
	arrayEntryForm = regexp.MustCompile(`^([^\[]+)\[([^=]+)=(.*)\]$`)
)

// addDerivedFieldFlags adds a flag for each kind of derived field. Each can be repeated.
func addDerivedFieldFlags(cmd *cobra.Command, fields *[]schema.DerivedField) {
	add := func(flag, form, usage string, define func(field *schema.DerivedField, text string) (valid bool)) {
		cmd.Flags().Func(flag, usage+", as `NAME="+form+"`; NAME:number reads it as a number", func(text string) error {
			name, definition, _ := strings.Cut(text, "=")
			var field schema.DerivedField
			field.Name, field.Number = strings.CutSuffix(name, ":number")
			if !define(&field, definition) {
				return errors.New("it must be of the form NAME=" + form)
			}
			*fields = append(*fields, field)
			return nil
		})
	}
	add("field", "EXPRESSION", "a field from ClickHouse SQL", func(field *schema.DerivedField, text string) bool {
		field.Expression = text
		return text != ""
	})
	add("json-field", "COLUMN:PATH", "a field from a string of JSON", func(field *schema.DerivedField, text string) bool {
		match := jsonPathForm.FindStringSubmatch(text)
		if match != nil {
			field.JSON = &schema.JSONPath{Column: match[1]}
			for _, key := range sqlparse.Split(match[2], ".") {
				field.JSON.Path = append(field.JSON.Path, sqlparse.Unquote(key))
			}
		}
		return match != nil
	})
	add("array-field", "VALUES[KEYS=KEY]", "a field from arrays of keys and values", func(field *schema.DerivedField, text string) bool {
		match := arrayEntryForm.FindStringSubmatch(text)
		if match != nil {
			field.Entry = &schema.ArrayEntry{Values: match[1], Keys: match[2], Key: match[3]}
		}
		return match != nil
	})
}
