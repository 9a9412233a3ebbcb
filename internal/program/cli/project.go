package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/program/client"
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
	confirm := addYesFlag(cmd)
	cmd.RunE = addRemoteFlags(cmd).run(func(cmd *cobra.Command, c *client.Client, args []string) error {
		name := args[0]
		if err := confirm(name, "This deletes all data of "+printable(name)+" for good."); err != nil {
			return fmt.Errorf("nothing was deleted: %w", err)
		}
		if err := c.DeleteProject(cmd.Context(), name); err != nil {
			return err
		}
		cmd.PrintErrf("Deleted %s.\n", name)
		return nil
	})
	return cmd
}
