package tune

// Options steer one run of Apply.
type Options struct {
	// Budget is nil for the default.
	Budget *uint64 `json:"budget,omitempty" doc:"The bytes that the tuner's columns and rollups may take together. The default is the server's: unless that is set, a tenth of the tables, and at least 64 MiB."`
	DryRun bool    `json:"dry_run,omitempty" doc:"Say what would change, and change nothing."`
}

// Report is what a run did.
type Report struct {
	DryRun  bool     `json:"dry_run"`
	Budget  uint64   `json:"budget"`
	Before  Disk     `json:"before"`
	After   Disk     `json:"after" doc:"Estimated, in a dry run."`
	Changes []Change `json:"changes" nullable:"false"`
}

// Disk is bytes on disk.
type Disk struct {
	Tables uint64 `json:"tables" doc:"Of the events, usage and indexes, with all that they have been given."`
	Tuned  uint64 `json:"tuned" doc:"Of what the tuner has added."`
}

// Action is what became of a column or a rollup.
type Action string

// The actions.
const (
	Added Action = "added"
	// Filled ends a backfill that was cut short.
	Filled Action = "filled"
	// Retired is no longer read. Any column of it is Dropped a little later.
	Retired Action = "retired"
	Dropped Action = "dropped"
	Skipped Action = "skipped"
	Failed  Action = "failed"
)

// Change is one step of a run.
type Change struct {
	Action Action `json:"action" enum:"added,filled,retired,dropped,skipped,failed"`
	Kind   Kind   `json:"kind" enum:"column,rollup"`
	Table  string `json:"table"`
	Field  string `json:"field"`
	Reason string `json:"reason"`
	Bytes  uint64 `json:"bytes" doc:"On disk; estimated for what was not made."`

	ReadBefore uint64 `json:"read_before,omitempty" doc:"For a column, the bytes read to get the field from a sample. For a rollup, the table's rows."`
	ReadAfter  uint64 `json:"read_after,omitempty" doc:"The same from the column, or the rollup's rows."`
}

func (a *addition) change(action Action, reason string) Change {
	return Change{Action: action, Kind: a.kind, Table: a.on.label(), Field: a.field, Reason: reason, Bytes: a.bytes}
}

// label names a table as its users know it.
func (t *table) label() string {
	if t.shared() {
		return t.source
	}
	return t.owner.Name + "/" + t.source
}
