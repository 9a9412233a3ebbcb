package doctor

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// weighsEveryRow matches the aggregates that a repeated row changes.
var weighsEveryRow = regexp.MustCompile(`(?i)^(count|sum|avg|(median|quantiles?)[a-z]*?)(If)?(OrNull|OrDefault)?$`)

// countWithoutDedup finds an aggregate over the stored rows of a replacing or
// collapsing table, which include old versions until a merge happens to drop them.
func countWithoutDedup(e *exam, s *scope) *fault {
	t := s.table
	if t == nil || !t.isReplacing() && !t.isCollapsing() || len(t.sortKey) == 0 || readsFinal(s) || knowsOfVersions(s) {
		return nil
	}
	var sign *column
	if t.isCollapsing() && len(t.engineArgs) > 0 {
		sign = t.column(t.engineArgs[0].Name)
	}
	wrong := filtered(s.aggregates(), func(n *node) bool {
		return weighsEveryRow.MatchString(n.Name) && !slices.Contains(t.columnsIn(n), sign)
	})
	if len(wrong) == 0 {
		return nil
	}
	dead := "replaced"
	if t.isCollapsing() {
		dead = "cancelled"
	}
	found := &fault{
		evidence: fmt.Sprintf("%s also takes in the rows that are %s but not yet merged away, so it is wrong, and changes as merges run.", plain(wrong[0]), dead),
		fix:      statements("This changes the result: only current rows are read.", s.rewritten(readingFinal(s))),
	}
	if s.distributed {
		found.fix = found.fix.then("Each shard deduplicates its own rows, so all versions of a row must be on one.")
	}
	if answer := measureDeadRows(e, t, sign); answer != nil {
		if answer[0] == 0 {
			return nil
		}
		found.evidence += fmt.Sprintf(" Those are %s of the %s read (%s).", number(answer[0]), counted(answer[1], "row"), percent(answer[0]/answer[1]))
	}
	return found
}

func readsFinal(s *scope) bool {
	return s.final || s.query.final ||
		slices.ContainsFunc(s.query.scopes, func(other *scope) bool { return setsFinal(other.Clause("SETTINGS").Assignments()) })
}

// knowsOfVersions reports whether the scope picks the latest version by itself, or means to count stored rows.
func knowsOfVersions(s *scope) bool {
	t := s.table
	byRow := s.Clause("GROUP BY") != nil && t.fixedBy(sqlparse.Tuple(t.sortKey...), slices.Concat(s.groupKeys(), s.pinned()))
	if byRow || dedupOf(s) != nil || usesVirtual(s.Node, "_part") {
		return true
	}
	if t.version() == nil {
		return false
	}
	names := func(n *node) bool { return n.Of(sqlparse.Name) && n.Name == t.version().name }
	return keepsOnlyLatest(&dedup{scope: s, version: t.version().node()}) || s.joined && s.Clause("FROM").Find(names) != nil
}

// readingFinal also moves PREWHERE, which would filter before the latest version is picked.
func readingFinal(s *scope) *node {
	selection := s.filteredBy(writtenOf(s.filters)...)
	if from := s.Items("FROM"); len(from) == 1 && from[0] == s.source() {
		return selection.With("FROM", s.finalSource())
	}
	return selection.With("SETTINGS", append(slices.Clone(s.Items("SETTINGS")), sqlparse.Infix(sqlparse.Word("final"), "=", sqlparse.Number(1)))...)
}

// measureDeadRows counts the rows that FINAL would drop, and all that it read.
func measureDeadRows(e *exam, t *table, sign *column) []float64 {
	// A key's _gone is its rows that a later one has replaced or cancelled, and those that only say so.
	gone, items := "count() - 1", []*node{}
	switch {
	case sign != nil:
		gone, items = "least(2 * countIf(_sign < 0), count())", []*node{sign.node().As("_sign")}
	case t.isReplacing() && len(t.engineArgs) > 1:
		gone = "count() - 1 + argMax(_deleted, _written)"
		items = []*node{sqlparse.Named(t.engineArgs[0].Name).As("_written"), sqlparse.Named(t.engineArgs[1].Name).As("_deleted")}
	}
	keys := sqlparse.Build("SELECT count() AS _rows, "+gone+" AS _gone FROM (%s) GROUP BY _key", t.firstKeys(items...))
	return e.measure(t, nil, keys, "sum(_gone)", "sum(_rows)")
}
