package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/griddlehq/griddle/internal/ops/doctor"
)

// errFindings ends a command with exit code 1 once its findings are printed.
var errFindings = errors.New("there are findings")

// printFindings prints the report, and returns errFindings unless it is clean.
func printFindings(out *output, report doctor.Report) error {
	for _, note := range report.Notes {
		out.cmd.PrintErrln("Note:", printable(note))
	}
	report.Findings = doctor.NewReport(report.Findings).Findings
	text := describeFindings(report.Findings)
	if report.Proxy != nil {
		text += report.Proxy.String() + "\n"
	}
	err := out.printText(report, text)
	if err == nil && len(report.Findings) > 0 {
		return errFindings
	}
	return err
}

func describeFindings(findings []doctor.Finding) string {
	var text strings.Builder
	for _, finding := range findings {
		fmt.Fprintf(&text, "%s on %s\n", finding.Rule, printable(finding.Table))
		for _, part := range [][2]string{{"Query", finding.Query}, {"Seen", finding.Evidence}, {"Fix", finding.Fix}} {
			label := part[0]
			for line := range strings.Lines(part[1]) {
				fmt.Fprintf(&text, "  %-5s  %s\n", label, printable(strings.TrimRight(line, "\n")))
				label = ""
			}
		}
		text.WriteString("\n")
	}
	switch len(findings) {
	case 0:
		return "No findings.\n"
	case 1:
		return text.String() + "1 finding.\n"
	}
	return fmt.Sprintf("%s%d findings.\n", &text, len(findings))
}
