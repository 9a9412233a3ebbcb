package cli

import (
	"bufio"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/client"
)

func newProjectCommand() *cobra.Command {
	return group("project", "Manage projects and their keys",
		newProjectCreateCommand(), newProjectListCommand(), newProjectDeleteCommand(), newKeyCommand())
}

func newProjectCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "create NAME",
		Short:   "Create a project and print its keys",
		Example: "  griddle project create shop --timezone Europe/Berlin",
		Args:    cobra.ExactArgs(1),
	}
	timezone := cmd.Flags().String("timezone", "UTC", "the IANA `ZONE` whose days the project counts in")
	out := addJSONFlag(cmd)
	cmd.RunE = addRemoteFlags(cmd).run(func(cmd *cobra.Command, c *client.Client, args []string) error {
		created, err := c.CreateProject(cmd.Context(), args[0], *timezone)
		if err != nil {
			return err
		}
		cmd.PrintErrf("Created %s (%s). Keep these keys: only the capture key is shown again.\n", created.Name, created.Timezone)
		return out.print(created, [][]string{
			{"KIND", "KEY", "USE"},
			{"capture", created.Keys.Capture, "public; sends events"},
			{"write", created.Keys.Write, "sends any data"},
			{"read", created.Keys.Read, "only reads"},
			{"secret", created.Keys.Secret, "does everything in the project"},
		})
	})
	return cmd
}

func newProjectListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the projects that the key reaches", Args: cobra.NoArgs}
	out := addJSONFlag(cmd)
	cmd.RunE = addRemoteFlags(cmd).run(func(cmd *cobra.Command, c *client.Client, _ []string) error {
		projects, err := c.Projects(cmd.Context())
		if err != nil {
			return err
		}
		rows := [][]string{{"NAME", "TIMEZONE", "CREATED"}}
		for _, p := range projects {
			rows = append(rows, []string{p.Name, p.Timezone, p.CreatedAt.Format(time.DateOnly)})
		}
		return out.print(projects, rows)
	})
	return cmd
}

func newProjectDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "delete NAME", Short: "Delete a project and all of its data", Args: cobra.ExactArgs(1)}
	confirmed := cmd.Flags().BoolP("yes", "y", false, "do not ask first")
	cmd.RunE = addRemoteFlags(cmd).run(func(cmd *cobra.Command, c *client.Client, args []string) error {
		name := args[0]
		if !*confirmed {
			answer, err := ask(cmd, "This deletes all data of "+printable(name)+" for good. Type its name to go on: ")
			if err != nil {
				return err
			}
			if answer != name {
				return errors.New("nothing was deleted; type the name, or pass --yes")
			}
		}
		if err := c.DeleteProject(cmd.Context(), name); err != nil {
			return err
		}
		cmd.PrintErrf("Deleted %s.\n", name)
		return nil
	})
	return cmd
}

// ask reads one line, and gives up on an interrupt. No input is an empty answer.
func ask(cmd *cobra.Command, question string) (string, error) {
	cmd.PrintErr(question)
	answer := make(chan string, 1)
	go func() {
		input := bufio.NewScanner(cmd.InOrStdin())
		input.Scan()
		answer <- strings.TrimSpace(input.Text())
	}()
	select {
	case line := <-answer:
		return line, nil
	case <-cmd.Context().Done():
		return "", cmd.Context().Err()
	}
}
