package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/griddlehq/griddle/internal/project"
	"github.com/griddlehq/griddle/internal/source"
)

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

// byteSize is a flag such as 2GiB, which stays nil unless it is given.
type byteSize struct{ bytes **uint64 }

func (s byteSize) Set(text string) error {
	bytes, err := humanize.ParseBytes(text)
	// The parser drops commas, and would take 1,5GB for 15.
	if err != nil || strings.Contains(text, ",") {
		return errors.New("give a size such as 500MB or 1.5GiB")
	}
	*s.bytes = &bytes
	return nil
}

func (s byteSize) String() string {
	if *s.bytes == nil {
		return ""
	}
	return humanize.IBytes(**s.bytes)
}

func (byteSize) Type() string { return "size" }
