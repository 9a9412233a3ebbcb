package cli

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// unknownTotal makes a progress bar a spinner.
const unknownTotal = -1

// newProgressBar draws on standard error if that is a terminal. Finish removes it.
func newProgressBar(cmd *cobra.Command, total int64, label string, options ...progressbar.Option) *progressbar.ProgressBar {
	return progressbar.NewOptions64(total, append([]progressbar.Option{
		progressbar.OptionSetWriter(cmd.ErrOrStderr()),
		progressbar.OptionSetVisibility(isTerminal(os.Stderr)),
		progressbar.OptionSetDescription(label),
		progressbar.OptionSetWidth(20),
		progressbar.OptionThrottle(100 * time.Millisecond),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionShowCount(),
		progressbar.OptionShowTotalBytes(total != unknownTotal),
		progressbar.OptionClearOnFinish(),
	}, options...)...)
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
