package rebuild

import (
	"regexp"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// engine is a table engine with its arguments, as "ReplacingMergeTree(version)".
type engine string

const (
	plain               = "MergeTree"
	replacing           = "ReplacingMergeTree"
	summing             = "SummingMergeTree"
	aggregating         = "AggregatingMergeTree"
	collapsing          = "CollapsingMergeTree"
	versionedCollapsing = "VersionedCollapsingMergeTree"
	coalescing          = "CoalescingMergeTree"
)

func engineOf(family string, arguments []string) engine {
	if len(arguments) == 0 {
		return engine(family)
	}
	return engine(family + "(" + strings.Join(arguments, ", ") + ")")
}

func (e engine) family() string {
	name, _, _ := sqlparse.Enclosed(string(e))
	return name
}

// version is a replacing engine's version column, if it has one.
func (e engine) version() string {
	if _, arguments := sqlparse.SplitCall(string(e)); len(arguments) > 0 {
		return arguments[0]
	}
	return ""
}

func (e engine) supported() error {
	switch family := e.family(); {
	case slices.Contains([]string{plain, replacing, summing, aggregating, collapsing, versionedCollapsing, coalescing}, family):
		return nil
	case strings.HasPrefix(family, replicatedPrefix):
		return refuse("a rebuild cannot make a %s of a table that is not replicated", family)
	case strings.HasPrefix(family, "Shared"):
		return refuse("%s cannot be rebuilt exactly: its inserts commit out of order, and on servers that cannot be waited for", family)
	case family == "GraphiteMergeTree":
		return refuse("%s cannot be rebuilt exactly: its merges thin rows out by age", family)
	default:
		return refuse("%s is not an engine of the MergeTree family; for a view or a Distributed table, name the table that holds its rows", family)
	}
}

var orderedAggregate = regexp.MustCompile(`AggregateFunction\((any|first_value|last_value|groupArray)`)

// orderMatters says why the table's merges depend on the order of inserts, if they do.
// Rows that are copied after the exchange arrive behind newer ones.
func (t *table) orderMatters() string {
	switch family := t.engine.family(); {
	case family == replacing && t.engine.version() == "":
		return "a ReplacingMergeTree without a version keeps the row that was inserted last"
	case family == collapsing, family == coalescing:
		return "what a " + family + " keeps depends on the order of inserts"
	case family == summing, family == aggregating:
		for _, c := range t.columns {
			if orderedAggregate.MatchString(c.kind) {
				return "the aggregate in " + c.name + " depends on the order of inserts"
			}
		}
	}
	return ""
}

// identity is the terms on which rows must agree to be merged into one. A
// replacing table is read with FINAL, which looks across partitions; the sums
// of the other engines are kept apart by them.
func (t *table) identity() []string {
	if t.engine.family() == replacing {
		return sqlparse.KeyTerms(t.orderBy)
	}
	return slices.Concat(sqlparse.KeyTerms(t.orderBy), sqlparse.KeyTerms(t.partitionBy))
}

// determines reports whether rows that agree on known must agree on terms.
func (t *table) determines(known, terms []string) bool {
	columns := make([]string, len(known))
	for i, term := range known {
		columns[i] = sqlparse.Unquote(term)
	}
	return !slices.ContainsFunc(terms, func(term string) bool {
		return !slices.Contains(known, term) && !subset(t.columnsIn(term), columns)
	})
}

func subset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(one string) bool { return !slices.Contains(all, one) })
}

// regroups says how target would merge other rows than t does, if it would.
func (t *table) regroups(target *table) string {
	was, will := t.identity(), target.identity()
	switch {
	case t.engine != target.engine:
		return "a " + string(target.engine) + " merges rows differently from a " + string(t.engine)
	case t.engine.family() == plain:
		return ""
	case !t.determines(will, was):
		return "rows that (" + strings.Join(was, ", ") + ") keeps apart would be merged into one by (" + strings.Join(will, ", ") + ")"
	case !t.determines(was, will):
		return "rows that (" + strings.Join(was, ", ") + ") merges into one would be kept apart by (" + strings.Join(will, ", ") + ")"
	}
	return ""
}
