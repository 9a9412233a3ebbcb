package doctor

import (
	"cmp"
	"slices"
	"time"
)

// Finding is one fault, what shows it, and what mends it.
type Finding struct {
	Rule  string `json:"rule"`
	Table string `json:"table"`
	// Query is the statement at fault, or empty if the table itself is.
	Query    string `json:"query"`
	Evidence string `json:"evidence"`
	// Fix is SQL, with any remark as a comment, or a griddle command.
	Fix string `json:"fix"`
	// Wasted estimates the workload's time that the fix would have saved.
	Wasted time.Duration `json:"-"`
}

// Report is the result of an examination.
type Report struct {
	Findings []Finding `json:"findings"`
	// Proxy is set only for a server whose query log has SELECTs.
	Proxy *ProxyShare `json:"proxy,omitempty"`
	// Notes say what could not be examined, and why.
	Notes []string `json:"-"`
}

// NewReport ranks findings by the time that they waste. Equal ones keep their order.
func NewReport(findings []Finding, notes ...string) Report {
	ranked := append([]Finding{}, findings...)
	slices.SortStableFunc(ranked, func(a, b Finding) int { return cmp.Compare(b.Wasted, a.Wasted) })
	return Report{Findings: ranked, Notes: notes}
}
