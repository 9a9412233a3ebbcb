package doctor

import (
	"fmt"
	"slices"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// unmaterializedProjection finds a projection that was added after some parts were written.
func unmaterializedProjection(_ *exam, t *table) (faults []fault) {
	for _, p := range t.projections {
		name := sqlparse.Named(p.name)
		found := fault{fix: statements("", t.alter("MATERIALIZE PROJECTION %s", name))}
		lacking := table{parts: filtered(t.parts, func(old part) bool { return old.rows > 0 && !slices.Contains(old.projections, p.name) })}
		switch {
		case len(lacking.parts) > 0:
			found.saving = float64(lacking.rows()) / float64(t.rows())
			found.evidence = fmt.Sprintf("The projection %s is missing from %s of %s, which hold %s (%s). Queries read those raw.",
				name, number(len(lacking.parts)), counted(len(t.parts), "part"), counted(lacking.rows(), "row"), percent(found.saving))
		case p.addedLate:
			found.evidence = fmt.Sprintf("The projection %s is added after rows are inserted, and is never materialized. Queries read those rows raw.", name)
		default:
			continue
		}
		faults = append(faults, found)
	}
	return faults
}
