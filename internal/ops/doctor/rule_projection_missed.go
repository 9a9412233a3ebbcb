package doctor

import (
	"fmt"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// projectionMissed finds an aggregate that a projection would serve, had it not compared the raw time.
func projectionMissed(e *exam, s *scope) *fault {
	if !s.isSimpleAggregate() || s.final || usesProjection(s) {
		return nil
	}
	for _, p := range s.table.projections {
		plan := planSplit(s, p.keys)
		if plan == nil || plan.isShort() || !containsKeys(p.aggregates, s.aggregates()) || wasteOf(s.table, p) != "" {
			continue
		}
		selection := plan.selection()
		if selection == nil {
			continue
		}
		found := &fault{
			saving: unmeasured,
			evidence: fmt.Sprintf("The projection %s has all that this needs by %s, but the filter on the raw %s keeps it from being used.",
				sqlparse.Named(p.name), plan.key, plan.bucket.column),
			fix: statements("Whole buckets come from the projection, and only ragged ends from raw rows.", s.rewritten(selection)),
		}
		if rows, ok := e.estimate(s, resolvedOf(s.filters)); ok && p.size.rows > 0 {
			found.saving = 1 - float64(p.size.rows)/float64(p.size.tableRows)
			found.evidence += fmt.Sprintf(" It reads %s, and the projection has one for every %s.", counted(rows, "row"), number(p.size.tableRows/p.size.rows))
		}
		return found
	}
	return nil
}
