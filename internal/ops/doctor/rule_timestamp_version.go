package doctor

import (
	"fmt"
	"slices"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// timestampVersion finds a replacing table that cannot tell which of two writes
// is the later: the one that happened to be inserted last wins.
func timestampVersion(e *exam, t *table) []fault {
	hasPayload := slices.ContainsFunc(t.columns, func(c *column) bool { return !t.fixedBy(c.node(), t.sortKey) })
	if !t.isReplacing() || !hasPayload || !t.canBeRebuilt() {
		return nil
	}
	version := t.version()
	if version == nil && len(t.engineArgs) == 0 {
		return []fault{{evidence: "The table replaces rows but has no version, so a retried or late insert overwrites a newer one.", fix: versionFix(e, t)}}
	}
	if version == nil || !countsSeconds(version) {
		return nil
	}
	declared := version.fullType
	if declared == nil || version.secondDigits() >= 3 {
		declared = version.definition
	}
	found := fault{
		evidence: fmt.Sprintf("The version %s (%s) is a coarse timestamp, so two writes close together tie, and the older may win.", version, declared),
		fix:      versionFix(e, t),
	}
	ties := sqlparse.Build("SELECT count() AS _rows FROM (%s) GROUP BY _key, _written", t.firstKeys(version.node().As("_written")))
	if answer := e.measure(t, nil, ties, "sum(_rows - 1)", "sum(_rows)"); answer != nil && answer[0] > 0 {
		found.evidence += fmt.Sprintf(" %s of %s read have the key and the version of another.", number(answer[0]), counted(answer[1], "row"))
	}
	return []fault{found}
}

func countsSeconds(version *column) bool {
	// In 32 bits there is no room for a finer time.
	narrowTime := version.is("UInt32", "Int32") && version.endsWith("at", "ts", "time", "timestamp", "epoch")
	if narrowTime || version.isTime() && version.secondDigits() < 3 {
		return true
	}
	return version.definition.Is("now", "toUnixTimestamp", "toUInt32", "toUInt64") &&
		version.definition.Find(func(n *node) bool { return n.Is("now", "toUnixTimestamp") }) != nil &&
		version.definition.Find(func(n *node) bool { return n.Is("plus", "multiply", "bitOr") }) == nil
}

// versionFix uses a counter that the table has, or adds one that starts from the old order.
func versionFix(e *exam, t *table) fix {
	t, first := e.rebuildable(t)
	old := t.version()
	engine := func(version *node) *node {
		return t.engineWith(append([]*node{version}, t.engineArgs[min(1, len(t.engineArgs)):]...)...)
	}
	for _, c := range t.columns {
		if c != old && c.looksLikeVersion() && len(words(c.name)) == 1 && !t.fixedBy(c.node(), t.sortKey) {
			return e.rebuilt(first, t, nil, engine(c.node()))
		}
	}
	counter, initial := sqlparse.Named(t.freeName("row_version")), sqlparse.Number(0)
	if old != nil {
		initial = sqlparse.Build("toUInt64(toDateTime(%s)) * 1000000", old.node())
	}
	added := first.then("Have each write set this column to a number that only rises for its row, such as microseconds made unique.",
		t.addColumn(counter, sqlparse.Word("UInt64"), "DEFAULT", initial.Tight())...)
	return e.rebuilt(added, t, nil, engine(counter))
}
