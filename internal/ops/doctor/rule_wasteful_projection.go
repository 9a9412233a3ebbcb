package doctor

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

const (
	// wastefulShare of its table's rows leaves a projection saving a query a third at best.
	wastefulShare = 2.0 / 3
	// A table smaller than this has too few rows to a group for the share to mean anything.
	minRowsToJudge = 10_000
)

// wastefulProjection finds an aggregating projection that hardly aggregates.
func wastefulProjection(_ *exam, t *table) (faults []fault) {
	for _, p := range t.projections {
		if evidence := wasteOf(t, p); evidence != "" {
			faults = append(faults, fault{evidence: evidence, fix: statements(
				"If queries need it, add it again with fewer or coarser keys.", t.alter("DROP PROJECTION %s", sqlparse.Named(p.name)))})
		}
	}
	return faults
}

func wasteOf(t *table, p *projection) string {
	if len(p.keys) == 0 {
		return ""
	}
	if p.size.tableRows >= minRowsToJudge {
		share := float64(p.size.rows) / float64(p.size.tableRows)
		if share < wastefulShare {
			return ""
		}
		return fmt.Sprintf("The projection %s has %s for the table's %s (%s) and takes %s. Every insert and merge pays for it, and reads gain little.",
			sqlparse.Named(p.name), counted(p.size.rows, "row"), number(p.size.tableRows), percent(share), humanize.IBytes(p.size.bytes))
	}
	for _, key := range p.keys {
		b, isTime := t.bucketOf(key)
		c := t.columnOf(key)
		if isTime && b.width == 0 && b.column.secondDigits() >= 3 || c.is("UUID") && len(words(c.name)) == 1 && c.endsWith("id", "uuid") {
			return fmt.Sprintf("The projection %s groups by %s, which is nearly unique, so it will have nearly as many rows as the table.", sqlparse.Named(p.name), key)
		}
	}
	return ""
}
