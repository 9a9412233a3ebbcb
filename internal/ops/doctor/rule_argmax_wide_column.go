package doctor

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// argmaxWideColumn finds an argMax that holds a blob in memory for every group.
func argmaxWideColumn(e *exam, s *scope) *fault {
	if s.table == nil || s.joined {
		return nil
	}
	for _, aggregate := range s.aggregates() {
		if !aggregate.Is("argMax") {
			continue
		}
		uses, extractions := usesOf(s, aggregate)
		blobs := filtered(mapped(aggregate.Arg(0).Elements(), s.table.columnOf), func(c *column) bool {
			return c != nil && !c.wrappedIn("Nullable") && uses > 0 && e.isWide(s.table, c)
		})
		if len(blobs) == 0 {
			continue
		}
		blob := blobs[0]
		found := &fault{saving: unmeasured, evidence: fmt.Sprintf("%s keeps all of %s in memory for every group.", plain(aggregate), blob)}
		if bytes := e.width(s.table, blob); bytes > 0 {
			found.evidence += fmt.Sprintf(" A value has %s on average.", humanize.IBytes(uint64(bytes)))
		}
		switch {
		case uses == extractions && (len(s.readers) == 0 || s.soleReader() != nil):
			found.evidence += " Only some of its keys are used."
			found.fix = statements("Take the keys out first. A materialized column for each would read less, too.", extractFirst(s, aggregate))
		case finalWouldDo(s):
			found.fix = statements("FINAL merges sorted rows as they stream by.", s.rewritten(withFinal(s)))
			if !groupsByWholeKey(dedupOf(s)) {
				found.fix.remark += " The rows are the same if no id occurs under two values of the rest of the sort key."
			}
			if s.Clause("GROUP BY") == nil {
				found.fix.remark += " Where nothing matches it gives no row, not an empty one."
			}
			if len(s.table.engineArgs) > 1 {
				found.fix.remark += " It also leaves out the rows that are marked deleted."
			}
		default:
			continue
		}
		return found
	}
	return nil
}

// usesOf counts where the statement's result depends on the aggregate, and how many of those only take a key out of it.
func usesOf(s *scope, aggregate *node) (uses, extractions int) {
	expressions := s.needed()
	if len(s.readers) == 1 && !s.IsDistinct() && !readsAll(s.readers[0].needed()) {
		expressions = append(s.clauseExpressions(), mapped(s.readers[0].needed(), s.lift)...)
	}
	for _, expression := range expressions {
		for n := range expression.Own() {
			if n.IsAggregate() && n.Key() == aggregate.Key() {
				uses++
			} else if isKeyOf(n, aggregate) {
				extractions++
			}
		}
	}
	return uses, extractions
}

func isKeyOf(n, container *node) bool {
	return n.IsExtraction() && n.Arg(0).Key() == container.Key() && !slices.ContainsFunc(n.Args[1:], func(arg *node) bool { return !isConstant(arg) })
}

// extractFirst turns f(argMax(blob, version)) into argMax(f(blob), version).
func extractFirst(s *scope, aggregate *node) *node {
	narrow := func(extraction *node) *node {
		value := extraction.Swap(extraction.Arg(0), aggregate.Arg(0))
		if stored := s.table.storedAs(value); stored != nil && s.entry.column(stored.name) != nil {
			value = s.ref(stored)
		}
		if extraction.Is("JSONExtract", "arrayElement", "JSON_VALUE") {
			// These may be NULL, which argMax would skip for an older value.
			return sqlparse.Build("argMax(tuple(%s), %s).1", value, aggregate.Arg(1)).Tight()
		}
		return sqlparse.Func("argMax", value, aggregate.Arg(1))
	}
	own := s.replacing(func(n *node) *node {
		if isKeyOf(n, aggregate) {
			return narrow(n)
		}
		return nil
	})
	reader := s.soleReader()
	if reader == nil {
		return s.rewritten(own)
	}
	var taken []*node
	items := own.Items("SELECT")
	outer := reader.replacing(func(n *node) *node {
		if n = s.lift(n); !isKeyOf(n, aggregate) {
			return nil
		}
		if !containsKey(taken, n) {
			taken = append(taken, n)
			items = append(slices.Clone(items), narrow(n).As(fmt.Sprint("_value", len(taken))))
		}
		return sqlparse.Named(fmt.Sprint("_value", 1+indexOfKey(taken, n)))
	})
	// The reader's clauses are replaced one by one, as this scope may be inside one of them or apart.
	return s.query.root.Replace(func(n *node) *node {
		if n == s.Node {
			return own.With("SELECT", items...)
		}
		if at := slices.Index(reader.Args, n); at >= 0 && n.Name != "FROM" && n.Name != "WITH" {
			return outer.Args[at]
		}
		return nil
	})
}

// finalWouldDo reports whether the scope does just what a replacing table's own merge does.
func finalWouldDo(s *scope) bool {
	t, d := s.table, dedupOf(s)
	if d == nil || t.version() == nil || !s.isSimpleAggregate() || !d.isOfVersions() {
		return false
	}
	version := t.version().node().Key()
	isLatest := func(n *node) bool {
		nullable := slices.ContainsFunc(t.columnsIn(n), func(c *column) bool { return c.wrappedIn("Nullable") })
		return n.Is("argMax") && n.Arg(1).Key() == version && !nullable || n.Is("max") && n.Arg(0).Key() == version
	}
	return !slices.ContainsFunc(s.aggregates(), func(n *node) bool { return !isLatest(n) }) &&
		(groupsByWholeKey(d) || slices.ContainsFunc(t.columnsIn(d.keys...), func(c *column) bool { return c.is("UUID") || c.name == "id" })) &&
		!slices.ContainsFunc(s.filters, func(f filter) bool { return !t.fixedBy(f.resolved, t.sortKey) })
}

func groupsByWholeKey(d *dedup) bool {
	return d.table.fixedBy(sqlparse.Tuple(d.table.sortKey...), d.identity())
}

func withFinal(s *scope) *node {
	latest := s.replacing(func(n *node) *node {
		if n.IsAggregate() {
			return n.Arg(0)
		}
		return nil
	})
	conditions := conjuncts(slices.Concat(latest.Items("WHERE"), latest.Items("HAVING"))...)
	return latest.With("FROM", s.finalSource()).With("WHERE", sqlparse.And(conditions...)).With("GROUP BY").With("HAVING")
}
