package doctor

import (
	"fmt"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// split answers an aggregate from a projection for the whole buckets of its
// window, and from raw rows for the buckets that its ends fall in.
type split struct {
	scope *scope
	// keys are the projection's. One of them is key, the bucket.
	keys   []*node
	key    *node
	bucket bucket
	// window is the filters on the raw time, and others the rest.
	window []comparison
	others []*node
}

// planSplit returns nil unless a projection with these keys would serve the scope but for its window.
func planSplit(s *scope, keys []*node) *split {
	p := &split{scope: s, keys: keys}
	for _, key := range keys {
		if b, ok := s.table.bucketOf(key); ok && b.width > 0 && (p.key == nil || b.width < p.bucket.width) {
			p.key, p.bucket = key, b
		}
	}
	if p.key == nil || containsKey(keys, p.bucket.column.node()) {
		return nil
	}
	for _, condition := range resolvedOf(s.filters) {
		c := comparisonOf(condition)
		if s.table.columnOf(c.subject) == p.bucket.column && c.boundsBelow() != c.boundsAbove() && !wraps(c.value) {
			p.window = append(p.window, c)
		} else {
			p.others = append(p.others, condition)
		}
	}
	unserved := func(n *node) bool { return !computable(p.onKey(n), keys) }
	if len(p.window) == 0 || slices.ContainsFunc(slices.Concat(p.others, s.groupKeys()), unserved) {
		return nil
	}
	return p
}

// computable reports whether n is a function of keys.
func computable(n *node, keys []*node) bool {
	return isConstant(n) || containsKey(keys, n) ||
		n.Of(sqlparse.Call) && !slices.ContainsFunc(n.Args, func(arg *node) bool { return !computable(arg, keys) })
}

// onKey takes coarser buckets from the projection's, as toDate(toStartOfHour(t)) for toDate(t).
func (p *split) onKey(n *node) *node {
	return n.Replace(func(part *node) *node {
		b, ok := p.scope.table.bucketOf(part)
		switch {
		case !ok || b.column != p.bucket.column || containsKey(p.keys, part):
			return nil
		case b.expression.Key() == p.bucket.expression.Key():
			return p.scope.local(p.key)
		case b.width > 0 && b.width%p.bucket.width == 0 && !namesZone(b.expression) && !namesZone(p.bucket.expression) && !p.bucket.isNumber():
			return b.over(p.scope.local(p.key))
		}
		return nil
	})
}

// namesZone errs towards yes. Another zone's days may cut through this one's hours.
func namesZone(n *node) bool {
	return n.Find(func(part *node) bool {
		return part.Of(sqlparse.Call) && len(part.Args) > 1 && part.Args[len(part.Args)-1].IsString()
	}) != nil
}

func (b bucket) isNumber() bool {
	return b.expression.Is("toYYYYMM", "toYYYYMMDD", "toYear", "toYearWeek", "toUnixTimestamp")
}

// isShort reports whether the window is known to hold no whole bucket between its ends.
func (p *split) isShort() bool {
	if len(p.window) != 2 {
		return false
	}
	first, firstKnown := literalTime(p.window[0].value)
	second, secondKnown := literalTime(p.window[1].value)
	return firstKnown && secondKnown && first.Sub(second).Abs() < 3*p.bucket.width
}

// selection is nil if the aggregates cannot be merged and the window has ragged ends.
func (p *split) selection() *node {
	if !slices.ContainsFunc(p.scope.aggregates(), func(aggregate *node) bool { return merger(aggregate) == "" }) {
		return p.withEdges()
	}
	conditions := mapped(p.others, p.onKey)
	for _, c := range p.window {
		if c.operator != ">=" && c.operator != "<" || !p.startsBucket(c.value) {
			return nil
		}
		conditions = append(conditions, sqlparse.Infix(p.scope.local(p.key), c.operator, p.bucket.at(c.value)))
	}
	return p.finished(p.onKey).With("GROUP BY", mapped(p.scope.groupKeys(), p.onKey)...).With("WHERE", sqlparse.And(conditions...))
}

// startsBucket trusts only what is read in the column's own zone.
func (p *split) startsBucket(value *node) bool {
	if day%p.bucket.width != 0 || namesZone(p.bucket.expression) {
		return false
	}
	instant, known := literalTime(value)
	return known && value.IsString() && instant.Sub(time.Unix(0, 0))%p.bucket.width == 0 || value.Is("today", "yesterday", "toDate")
}

// merger is the function that joins an aggregate's partial results. A projection
// is not used for the -State form of an aggregate, so only these can be split.
func merger(aggregate *node) string {
	switch {
	case aggregate.Is("count", "countIf", "sum", "sumIf"):
		return "sum"
	case aggregate.Is("min"):
		return "min"
	case aggregate.Is("max"):
		return "max"
	}
	return ""
}

func (p *split) withEdges() *node {
	s := p.scope
	groups, aggregates := s.groupKeys(), s.aggregates()
	keyName := func(i int) string { return fmt.Sprint("_key", i) }
	partName := func(i int) string { return fmt.Sprint("_value", i) }
	var items, groupNames []*node
	for i, group := range groups {
		items, groupNames = append(items, p.onKey(group).As(keyName(i))), append(groupNames, sqlparse.Named(keyName(i)))
	}
	for i, aggregate := range aggregates {
		items = append(items, aggregate.As(partName(i)))
	}

	key, edgeKey := s.local(p.key), s.local(p.bucket.expression)
	if containsKey(s.table.primary, p.key) {
		edgeKey = key
	}
	whole := mapped(p.others, p.onKey)
	var edges []*node
	for _, c := range p.window {
		whole = append(whole, sqlparse.Infix(key, c.operator[:1], p.bucket.at(c.value)))
		edges = append(edges, sqlparse.Infix(edgeKey, "=", p.bucket.at(c.value)))
	}
	// Always grouping keeps a side with no rows from giving a min or max of 0.
	partial := sqlparse.NewSelect(items...).With("FROM", s.source()).With("GROUP BY", groupNames...)
	if len(groups) == 0 {
		partial = partial.With("GROUP BY", key)
	}
	both := sqlparse.UnionAll(
		partial.With("WHERE", sqlparse.And(whole...)),
		partial.With("WHERE", sqlparse.And(append(resolvedOf(s.filters), sqlparse.Or(edges...))...)),
	)
	return p.finished(func(n *node) *node {
		return n.Replace(func(part *node) *node {
			if i := indexOfKey(groups, part); i >= 0 {
				return groupNames[i]
			}
			if i := indexOfKey(aggregates, part); i >= 0 {
				return sqlparse.Func(merger(part), sqlparse.Named(partName(i)))
			}
			return nil
		})
	}).With("FROM", both.Subquery("")).With("GROUP BY", groupNames...)
}

// finished is the scope without its filters, and with convert applied to what follows the grouping.
func (p *split) finished(convert func(*node) *node) *node {
	s := p.scope
	items := mapped(s.Items("SELECT"), func(item *node) *node {
		converted := convert(s.resolve(item))
		if item.Alias == "" && item.Of(sqlparse.Name) && converted.Name != item.Name {
			return converted.As(item.Name)
		}
		return converted.As(item.Alias)
	})
	order := mapped(s.Items("ORDER BY"), func(item *node) *node {
		if item.Terms()[0].IsWord("ALL") {
			return item
		}
		return item.Swap(item.Terms()[0], convert(s.term(item)))
	})
	return s.filteredBy().With("SELECT", items...).With("HAVING", sqlparse.And(mapped(s.conditions("HAVING"), convert)...)).With("ORDER BY", order...)
}

// usesProjection reports whether one serves the scope, or the rest of a window of which the scope is an edge.
func usesProjection(s *scope) bool {
	return slices.ContainsFunc(s.query.scopes, func(other *scope) bool {
		return other.table == s.table && (other == s || other.union != nil && other.union == s.union) && isServedByProjection(other)
	})
}

// isServedByProjection reports whether one has all that the scope needs, as it is written.
func isServedByProjection(s *scope) bool {
	needed := slices.Concat(resolvedOf(s.filters), s.groupKeys())
	return s.isGrouped() && slices.ContainsFunc(s.table.projections, func(p *projection) bool {
		return len(p.aggregates) > 0 && containsKeys(p.aggregates, s.aggregates()) &&
			!slices.ContainsFunc(needed, func(n *node) bool { return !computable(n, p.keys) })
	})
}
