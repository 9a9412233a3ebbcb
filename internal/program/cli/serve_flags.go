package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/griddlehq/griddle/internal/api/admission"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/store/project"
)

func addLimitFlags(flags *pflag.FlagSet, limits *admission.Limits) {
	*limits = limits.OrDefault()
	flags.DurationVar(&limits.QueryTime, "query-time", limits.QueryTime, "the `DURATION` that one statement of a read may take")
	flags.Var((*byteCount)(&limits.QueryMemory), "query-memory", "the `SIZE` of the memory that one statement of a read may take")
	flags.IntVar(&limits.ProjectQueries, "project-queries", limits.ProjectQueries, "run `N` of one project's reads at once; all projects together get four times that")
	flags.IntVar(&limits.CaptureRate, "capture-rate", limits.CaptureRate, "take `N` requests a second with a project's capture key")
}

// tierList is a flag of tiers that can be switched off.
type tierList []source.Tier

func (l *tierList) Set(text string) error {
	for name := range strings.SplitSeq(text, ",") {
		if name = strings.TrimSpace(name); !slices.Contains(project.OptionalTiers, name) {
			return fmt.Errorf("%q is not one of %s", name, strings.Join(project.OptionalTiers, ", "))
		}
		*l = append(*l, source.Tier(name))
	}
	return nil
}

func (l *tierList) String() string { return strings.Trim(fmt.Sprint(*l), "[]") }
func (*tierList) Type() string     { return "tiers" }

// share is a flag from 0 to 1.
type share float64

func (s *share) Set(text string) error {
	value, err := strconv.ParseFloat(text, 64)
	if inRange := value >= 0 && value <= 1; err != nil || !inRange {
		return errors.New("give a number from 0 to 1, such as 0.01")
	}
	*s = share(value)
	return nil
}

func (s *share) String() string { return strconv.FormatFloat(float64(*s), 'g', -1, 64) }
func (*share) Type() string     { return "share" }

// byteCount is a flag such as 2GiB.
type byteCount uint64

func (c *byteCount) Set(text string) error {
	bytes, err := humanize.ParseBytes(text)
	// The parser drops commas, and would take 1,5GB for 15.
	if err != nil || strings.Contains(text, ",") {
		return errors.New("give a size such as 500MB or 1.5GiB")
	}
	*c = byteCount(bytes)
	return nil
}

func (c *byteCount) String() string { return humanize.IBytes(uint64(*c)) }
func (*byteCount) Type() string     { return "size" }

// byteSize is a byteCount that stays nil unless it is given.
type byteSize struct{ bytes **uint64 }

func (s byteSize) Set(text string) error {
	*s.bytes = new(uint64)
	return (*byteCount)(*s.bytes).Set(text)
}

func (s byteSize) String() string {
	if *s.bytes == nil {
		return ""
	}
	return humanize.IBytes(**s.bytes)
}

func (byteSize) Type() string { return "size" }
