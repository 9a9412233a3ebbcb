package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/griddlehq/griddle/internal/db/rebuild"
)

// rule has one of its three checks.
type rule struct {
	name     string
	table    func(*exam, *table) []fault
	scope    func(*exam, *scope) *fault
	workload func(*exam) []fault
}

var rules = []rule{
	{name: "mutable-partition-key", table: mutablePartitionKey},
	{name: "timestamp-version", table: timestampVersion},
	{name: "wasteful-projection", table: wastefulProjection},
	{name: "unmaterialized-projection", table: unmaterializedProjection},
	{name: "useless-minmax-index", table: uselessMinmaxIndex},
	{name: "unbounded-lookup", scope: unboundedLookup},
	{name: "sort-key-unused", scope: sortKeyUnused},
	{name: "projection-missed", scope: projectionMissed},
	{name: "argmax-wide-column", scope: argmaxWideColumn},
	{name: "dedup-before-narrowing", scope: dedupBeforeNarrowing},
	{name: "filter-before-dedup", scope: filterBeforeDedup},
	{name: "count-without-dedup", scope: countWithoutDedup},
	{name: "like-misses-token-index", scope: likeMissesTokenIndex},
	{name: "second-scan-prefilter", scope: secondScanPrefilter},
	{name: "offset-over-group-by", scope: offsetOverGroupBy},
	{name: "unstable-limit", scope: unstableLimit},
	{name: "dense-filter", scope: denseFilter},
	{name: "hot-json-path", workload: hotJSONPath},
	{name: "repeated-scan", workload: repeatedScan},
}

// fault is what a rule has found. The table and the query that it was given are filled in for it.
type fault struct {
	table *table
	// queries are those at fault, of which the first is shown.
	queries  []*query
	evidence string
	fix      fix
	// saving is the share of their time that the fix saves, or of the time of all
	// the table's queries if the table is at fault. It is 0 for a fix of results.
	saving float64
}

// unmeasured is the saving of a fix for speed where nothing says how large it is.
const unmeasured = 0.5

func (e *exam) report() (Report, error) {
	// The costliest come first, while there is time to measure.
	slices.SortStableFunc(e.queries, func(a, b *query) int { return cmp.Compare(b.cost.Elapsed, a.cost.Elapsed) })
	var findings []Finding
	for _, r := range rules {
		for _, f := range e.check(r) {
			findings = append(findings, e.finding(r, f))
		}
	}
	report := NewReport(findings, e.notes...)
	report.Proxy = e.proxy
	return report, e.ctx.Err()
}

func (e *exam) check(r rule) (faults []fault) {
	switch {
	case r.workload != nil:
		return r.workload(e)
	case r.table != nil:
		for _, t := range filtered(e.schema.tables, func(t *table) bool { return t.isMergeTree() && !rebuild.Owns(t.name) }) {
			for _, f := range r.table(e, t) {
				f.table = t
				faults = append(faults, f)
			}
		}
		return faults
	}
	// Runs that differ only in their values are one finding.
	type sameFinding struct{ shape, origin string }
	seen := map[sameFinding]int{}
	for _, q := range e.queries {
		for _, s := range q.scopes {
			f := r.scope(e, s)
			if f == nil {
				continue
			}
			if at, ok := seen[sameFinding{q.shape, q.origin}]; ok {
				if !slices.Contains(faults[at].queries, q) {
					faults[at].queries = append(faults[at].queries, q)
				}
				continue
			}
			seen[sameFinding{q.shape, q.origin}] = len(faults)
			f.table, f.queries = cmp.Or(f.table, s.baseTable()), []*query{q}
			faults = append(faults, *f)
		}
	}
	return faults
}

// baseTable is the table that the scope's rows first come from, or nil.
func (s *scope) baseTable() *table {
	for s.from != nil {
		s = s.from
	}
	return s.table
}

func (e *exam) finding(r rule, f fault) Finding {
	finding := Finding{Rule: r.name, Evidence: f.evidence, Fix: e.describe(f.fix)}
	if f.table != nil {
		finding.Table = cmp.Or(f.table.owner, f.table.label).String()
	}
	affected := f.queries
	if len(affected) == 0 {
		affected = filtered(e.queries, func(q *query) bool {
			return slices.ContainsFunc(q.scopes, func(s *scope) bool { return s.table == f.table })
		})
	}
	var cost Cost
	var origins []string
	for _, q := range affected {
		cost.add(q.cost)
		origins = append(origins, q.origin)
	}
	finding.Wasted = time.Duration(float64(cost.Elapsed) * f.saving)
	if len(f.queries) == 0 {
		return finding
	}
	finding.Query = e.parser.Display(e.ctx, f.queries[0].written)
	if cost.Runs > 0 {
		finding.Evidence += fmt.Sprintf(" %s took %s and read %s (%s).",
			counted(cost.Runs, "run"), duration(cost.Elapsed), counted(cost.RowsRead, "row"), humanize.IBytes(cost.BytesRead))
	}
	if origins = filtered(origins, func(origin string) bool { return origin != "" }); len(origins) > 0 {
		finding.Evidence += " See " + strings.Join(origins, ", ") + "."
	}
	return finding
}
