package tune

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/engine/requestlog"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/ops/doctor"
	"github.com/griddlehq/griddle/internal/store/project"
)

// Scope says whose findings are wanted.
type Scope struct {
	// Project is zero for all of them, and then the tables that they share are
	// examined too. One project's findings hold no name or number from another's.
	Project project.Project
	doctor.Options
}

// Diagnose lists what wastes time or disk, and changes nothing.
func (t *Tuner) Diagnose(ctx context.Context, scope Scope) (doctor.Report, error) {
	s, err := t.takeInventory(ctx, scope.Project)
	if err != nil {
		return doctor.Report{}, err
	}
	d := &diagnosis{inventory: s, Scope: scope}
	if d.needs, err = s.workload.Needs(ctx); err != nil {
		return doctor.Report{}, err
	}
	for _, step := range []func(context.Context) error{d.findProposals, d.adviseOnAttached, d.findDenseFilters, d.findUnused, d.examineTables} {
		if err := step(ctx); err != nil {
			return doctor.Report{}, err
		}
	}
	return doctor.NewReport(d.findings, d.notes...), nil
}

type diagnosis struct {
	*inventory
	Scope
	needs    []requestlog.Need
	findings []doctor.Finding
	notes    []string
}

func (d *diagnosis) seesEveryone() bool { return d.Project.ID == 0 }

func (d *diagnosis) findProposals(ctx context.Context) error {
	proposals, err := d.propose(ctx, d.needs)
	for _, p := range proposals {
		finding := doctor.Finding{Table: p.on.label(), Query: d.describe(p.need.Example), Fix: applyCommand, Wasted: p.wasted()}
		if p.kind == Column {
			finding.Rule = "hot-json-path"
			finding.Evidence = fmt.Sprintf("%s took %q out of %s, which has %.0f bytes a row where a column would have %.0f. %s",
				reads(p.need), p.field, p.on.columns.Wide, p.profile.wide, p.profile.narrow(), spent(p.need.Cost, p.wasted()))
		} else {
			finding.Rule = "missing-rollup"
			finding.Evidence = fmt.Sprintf("%s needed only %q, on which a rollup would have %.0fx fewer rows. %s",
				reads(p.need), p.field, p.gain, spent(p.need.Cost, p.wasted()))
		}
		d.findings = append(d.findings, finding)
	}
	return err
}

// adviseOnAttached takes no sample, as the table is someone else's. All of a read's time is put down as wasted.
func (d *diagnosis) adviseOnAttached(ctx context.Context) error {
	for _, need := range d.needs {
		owner, exists := d.Projects.ByID(need.Projects[0])
		if need.Kind != source.ExtractedAttached && need.Kind != source.RollableAttached || !isHot(need) || !exists {
			continue
		}
		advice, err := d.Attached.Advise(ctx, owner, need.Use)
		if refusal, unreadable := errors.AsType[*query.Invalid](err); unreadable {
			d.notes = append(d.notes, refusal.Reason)
		} else if err != nil {
			return err
		}
		if advice == nil {
			continue
		}
		finding := doctor.Finding{Table: advice.Table, Query: d.describe(need.Example), Wasted: need.Cost.Elapsed}
		if need.Kind == source.ExtractedAttached {
			finding.Rule = "hot-json-path"
			finding.Evidence = fmt.Sprintf("%s took %q out of a map. %s", reads(need), need.Field, spent(need.Cost, 0))
			finding.Fix = fmt.Sprintf("%s-- Then ask for the field %q.", statements(advice.DDL), advice.Column)
		} else {
			finding.Rule = "missing-rollup"
			finding.Evidence = fmt.Sprintf("%s needed only %q, which no projection is keyed by. %s", reads(need), need.Field, spent(need.Cost, 0))
			finding.Fix = "# This measures the gain and prints the DDL. It changes nothing.\n" + rollupCommand("add", owner, need.Table, need.Field)
		}
		d.findings = append(d.findings, finding)
	}
	return nil
}

func (d *diagnosis) findDenseFilters(ctx context.Context) error {
	filters, err := d.workload.DenseFilters(ctx)
	for _, f := range filters {
		owner, exists := d.Projects.ByID(f.Project)
		if f.Cost.Scans < minReads || f.Cost.Rows < minRows || !exists {
			continue
		}
		// The first scan is what a build would have cost.
		wasted := f.Cost.Elapsed - f.Cost.Elapsed/time.Duration(f.Cost.Scans)
		d.findings = append(d.findings, doctor.Finding{
			Rule: "dense-filter", Table: "project " + owner.Name, Query: d.describe(f.Example), Fix: precomputeRemedy(f.Reason), Wasted: wasted,
			Evidence: fmt.Sprintf("The filter skipped next to nothing of the %s rows in the windows, and precompute declined with %s. %s",
				count(f.WindowRows), f.Reason, spent(f.Cost, wasted)),
		})
	}
	return err
}

// findUnused makes one finding of all a table's rollups that only a person may drop.
func (d *diagnosis) findUnused(ctx context.Context) error {
	unused, err := d.unused(ctx)
	if err != nil {
		return err
	}
	unused = slices.DeleteFunc(unused, func(a *addition) bool {
		return a.on.shared() && !d.seesEveryone() || !a.isOurs() && d.sizes[a.table].rows < minRows
	})
	for _, on := range d.tables {
		var others []*addition
		for _, a := range unused {
			if a.on != on {
				continue
			}
			if err := d.measureSize(ctx, a); err != nil {
				return err
			}
			if a.isOurs() {
				d.findings = append(d.findings, unusedFinding([]*addition{a}))
			} else {
				others = append(others, a)
			}
		}
		if len(others) > 0 {
			d.findings = append(d.findings, unusedFinding(others))
		}
	}
	return nil
}

// examineTables runs the doctor's own rules, whose evidence is of every project's rows.
func (d *diagnosis) examineTables(ctx context.Context) error {
	if !d.seesEveryone() {
		return nil
	}
	report, err := doctor.Examine(ctx, d.DB, nil, d.Options)
	d.findings, d.notes = append(d.findings, report.Findings...), append(d.notes, report.Notes...)
	return err
}
