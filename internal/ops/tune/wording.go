package tune

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/griddlehq/griddle/internal/engine/requestlog"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/ops/doctor"
	"github.com/griddlehq/griddle/internal/store/project"
)

const applyCommand = "griddle doctor --apply"

// describe words a read. Unless asked, it names the filter's fields and none of its values.
func (d *diagnosis) describe(read requestlog.Example) string {
	if d.ShowLiterals {
		return read.Tag + ": " + read.Description
	}
	asked, _, _ := strings.Cut(" "+read.Description, " where ")
	if len(read.Filtered) > 0 {
		asked += " filtered by " + strings.Join(read.Filtered, ", ")
	}
	return read.Tag + ":" + asked
}

func count(n uint64) string { return humanize.Comma(int64(n)) }

func duration(d time.Duration) string {
	if d >= 10*time.Second {
		return d.Round(time.Second).String()
	}
	return d.Round(time.Millisecond).String()
}

func reads(need requestlog.Need) string { return count(need.Reads) + " reads" }

// spent leaves wasted out if it is 0, for unknown.
func spent(cost requestlog.Cost, wasted time.Duration) string {
	text := fmt.Sprintf("Scans read %s rows and %s in %s", count(cost.Rows), humanize.IBytes(cost.Bytes), duration(cost.Elapsed))
	if wasted > 0 {
		text += ", about " + duration(wasted) + " of it wasted"
	}
	return text + "."
}

func statements(all []string) string { return strings.Join(all, ";\n") + ";\n" }

func rollupCommand(verb string, owner project.Project, sourceName, field string) string {
	words := []string{"griddle rollup", verb, "--source", doctor.ShellWord(sourceName)}
	if owner.ID != 0 {
		words = append(words, "--project", doctor.ShellWord(owner.Name))
	}
	if strings.HasPrefix(field, "-") {
		words = append(words, "--")
	}
	return strings.Join(append(words, doctor.ShellWord(field)), " ")
}

// unusedFinding takes additions of one kind, to one table.
func unusedFinding(unused []*addition) doctor.Finding {
	first, bytes := unused[0], uint64(0)
	var fields []string
	fix := []string{"# The tuner did not add these, and the log cannot show a monthly report's use."}
	for _, a := range unused {
		fields, bytes = append(fields, strconv.Quote(a.field)), bytes+a.bytes
		fix = append(fix, rollupCommand("drop", a.on.owner, a.on.source, a.field))
	}
	if first.isOurs() {
		fix = []string{applyCommand}
	}
	return doctor.Finding{
		Rule: "unused-" + string(first.kind), Table: first.on.label(), Fix: strings.Join(fix, "\n"),
		Evidence: fmt.Sprintf("No read of the last week needed the %s on %s. That is %s of disk, and work in every insert.",
			first.kind, english.OxfordWordSeries(fields, "or"), humanize.IBytes(bytes)),
	}
}

func precomputeRemedy(reason source.Reason) string {
	switch reason {
	case source.Disabled:
		return "# Take precompute out of the project's disabled_tiers, and out of griddle serve --disabled-tiers."
	case source.OptedOut:
		return `# Leave "precompute": false out of the request.`
	case source.NotBuilt, source.NotSurveyed:
		return `# Send the request once with "warm": true and the secret key. The recent builds show any that fail.`
	default:
		return `# Give the request a "max_staleness", so that buckets can serve it while the rows change.`
	}
}
