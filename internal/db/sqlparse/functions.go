package sqlparse

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// function is what the engine says of one.
type function struct{ aggregate, pure bool }

// functions are keyed in lower case.
type functions map[string]function

// knownFunctions are read once, as that takes longer than examining a small schema.
var knownFunctions atomic.Pointer[functions]

// pureCategories compute from their arguments and the clock alone. The others
// hold file, sleep, dictGet, the calls to language models and whatever comes next.
var pureCategories = []string{
	"Aggregate Functions", "Arithmetic", "Arrays", "Bit", "Comparison", "Conditional", "Dates and Times", "Encoding", "Hash",
	"IP Address", "JSON", "Logical", "Map", "Mathematical", "Null", "Rounding", "String", "String Replacement",
	"String Search", "String Splitting", "Tuple", "Type Conversion", "URL", "UUID",
}

var combinators = []string{
	"if", "array", "map", "simplestate", "state", "merge", "foreach", "distinct", "ordefault", "ornull", "resample", "argmin", "argmax",
}

func readFunctions(ctx context.Context, engine clickhouse.DB) (functions, error) {
	known, aliases := functions{}, map[string]string{"_cast": "cast"}
	list := clickhouse.Statement{SQL: "SELECT lower(name), lower(alias_to), is_aggregate = 1, categories FROM system.functions", Tag: tag}
	_, err := engine.Query(ctx, list, func(row clickhouse.Row) error {
		var name, original, category string
		var aggregate uint8
		err := row.Scan(&name, &original, &aggregate, &category)
		if original == "" {
			known[name] = function{aggregate == 1, slices.Contains(pureCategories, category)}
		} else {
			aliases[name] = original
		}
		return err
	})
	for alias, original := range aliases {
		known[alias] = known[original]
	}
	known["arrayjoin"] = function{} // It multiplies rows.
	return known, err
}

func (f functions) find(name string) function {
	if found, ok := f[name]; ok {
		return found
	}
	for _, combinator := range combinators {
		if base, ok := strings.CutSuffix(name, combinator); ok {
			if found := f.find(base); found.aggregate {
				return found
			}
		}
	}
	return function{}
}
