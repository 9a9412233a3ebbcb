package ingest

// Load is an amount of work in items, and in the bytes of memory that they hold.
type Load struct {
	Items int
	Bytes int
}

// Limits bound a Writer's memory. A batch is never split, so one that is over a
// limit by itself is let through when it is alone.
type Limits struct {
	// Commit is the most that one commit takes.
	Commit Load
	// Project is the most that one project may have waiting or in a commit.
	Project Load
	// Total is the same for all projects together.
	Total Load
}

// DefaultLimits let a project fill its next commit during the current one, and
// leave half of the room to the other projects.
func DefaultLimits() Limits {
	return Limits{
		Commit:  Load{Items: 100_000, Bytes: 128 << 20},
		Project: Load{Items: 250_000, Bytes: 256 << 20},
		Total:   Load{Items: 500_000, Bytes: 512 << 20},
	}
}

// admits reports whether more fits within the limit l beside held.
func (l Load) admits(held, more Load) bool {
	sum := held.plus(more)
	return held.Items == 0 || sum.Items <= l.Items && sum.Bytes <= l.Bytes
}

func (l Load) plus(other Load) Load  { return Load{l.Items + other.Items, l.Bytes + other.Bytes} }
func (l Load) minus(other Load) Load { return Load{l.Items - other.Items, l.Bytes - other.Bytes} }
