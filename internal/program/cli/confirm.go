package cli

import (
	"bufio"
	"errors"
	"strings"

	"github.com/spf13/cobra"
)

// addYesFlag gives cmd --yes. Without that flag, confirm warns, and fails unless the project's name is typed.
func addYesFlag(cmd *cobra.Command) (confirm func(project, warning string) error) {
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask first")
	return func(project, warning string) error {
		if *yes {
			return nil
		}
		cmd.PrintErr(warning, " Type the project's name to go on: ")
		answer := make(chan string, 1)
		go func() {
			input := bufio.NewScanner(cmd.InOrStdin())
			input.Scan()
			answer <- strings.TrimSpace(input.Text())
		}()
		select {
		case <-cmd.Context().Done():
			return cmd.Context().Err()
		case typed := <-answer:
			if typed != project {
				return errors.New("type the project's name, or pass --yes")
			}
			return nil
		}
	}
}
