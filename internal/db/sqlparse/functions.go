package sqlparse

import (
	"context"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// function is what the engine says of one.
type function struct{ known, aggregate, pure bool }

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
			known[name] = function{true, aggregate == 1, slices.Contains(pureCategories, category)}
		} else {
			aliases[name] = original
		}
		return err
	})
	for alias, original := range aliases {
		known[alias] = known[original]
	}
	known["arrayjoin"] = function{known: true} // It multiplies rows.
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

// varying matches the pure functions that read the clock, the server or chance, or multiply rows.
var varying = regexp.MustCompile(`(?i)^(now|today$|yesterday|current|curdate|local|utc_?timestamp|(server)?timezone$|generate|dateTimeToUUID|chdb|unnest|array(Partial|Shuffle|Random))`)

// IsDeterministic reports whether n calls a function that reads nothing but its arguments.
func (n *Node) IsDeterministic() bool { return n.IsPure() && !varying.MatchString(n.Name) }

// IsClock reports whether n calls a function that gives the time at which its statement began.
func (n *Node) IsClock() bool {
	return n.Is("now", "now64", "today", "yesterday", "current_timestamp", "current_date", "curdate", "UTCTimestamp", "UTC_timestamp")
}

// IsKnown reports whether n calls one of the engine's own functions, and not one that a user has defined.
func (n *Node) IsKnown() bool { return n.Of(Call) && (n.known || n.pure) }

// Unbounded is how long a function such as toStartOfMonth can hold still, as far as HoldsStill tells.
const Unbounded = time.Duration(math.MaxInt64)

var monotonicFunctions = map[string]time.Duration{
	"toDateTime": time.Second, "toUnixTimestamp": time.Second, "toStartOfSecond": time.Second,
	"toUnixTimestamp64Milli": time.Second, "toUnixTimestamp64Micro": time.Second, "toUnixTimestamp64Nano": time.Second,
	"toStartOfMinute": time.Hour, "toStartOfFiveMinutes": time.Hour, "toStartOfFiveMinute": time.Hour,
	"toStartOfTenMinutes": time.Hour, "toStartOfFifteenMinutes": time.Hour, "toStartOfHour": 2 * time.Hour,
	"toDate": 26 * time.Hour, "toDate32": 26 * time.Hour, "toStartOfDay": 26 * time.Hour, "toYYYYMMDD": 26 * time.Hour,
	"toMonday": Unbounded, "toStartOfWeek": Unbounded, "toStartOfMonth": Unbounded, "toYYYYMM": Unbounded,
	"toStartOfQuarter": Unbounded, "toStartOfYear": Unbounded, "toYear": Unbounded, "toStartOfInterval": Unbounded,
	"toUInt32": Unbounded, "toUInt64": Unbounded, "toInt64": Unbounded, "intDiv": Unbounded,
}

// HoldsStill reports whether a function of a time never falls as that goes on, and
// gives the longest span over which it holds still, where that is about a day or less.
func HoldsStill(function string) (longest time.Duration, monotonic bool) {
	longest, monotonic = monotonicFunctions[function]
	return longest, monotonic
}
