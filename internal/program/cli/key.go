package cli

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/program/client"
	"github.com/griddlehq/griddle/internal/store/project"
)

func newKeyCommand() *cobra.Command {
	return group("key", "Manage a project's keys", newKeyCreateCommand(), newKeyListCommand(), newKeyRotateCommand(), newKeyRevokeCommand())
}

func newKeyCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "create KIND NAME",
		Short:   "Create a capture, write, read or secret key",
		Example: `  griddle project key create read "billing job" --project shop`,
		Args:    cobra.ExactArgs(2),
	}
	server, out := addProjectFlags(cmd), addJSONFlag(cmd)
	cmd.RunE = server.run(func(cmd *cobra.Command, c *client.Client, args []string) error {
		key, err := c.CreateKey(cmd.Context(), server.project, args[0], args[1])
		if err != nil {
			return err
		}
		return out.print(key, keyTable(key))
	})
	return cmd
}

func newKeyListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the keys", Args: cobra.NoArgs}
	server, out := addProjectFlags(cmd), addJSONFlag(cmd)
	cmd.RunE = server.run(func(cmd *cobra.Command, c *client.Client, _ []string) error {
		keys, err := c.ListKeys(cmd.Context(), server.project)
		if err != nil {
			return err
		}
		return out.print(keys, keyTable(keys...))
	})
	return cmd
}

func newKeyRotateCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "rotate ID", Short: "Replace a key with a new one of its kind and name", Args: cobra.ExactArgs(1)}
	server, out := addProjectFlags(cmd), addJSONFlag(cmd)
	overlap := cmd.Flags().Duration("overlap", 24*time.Hour, "the `DURATION` for which the old key goes on working")
	cmd.RunE = server.run(func(cmd *cobra.Command, c *client.Client, args []string) error {
		key, err := c.RotateKey(cmd.Context(), server.project, args[0], *overlap)
		if err != nil {
			return err
		}
		cmd.PrintErrf("The old key ends at %s.\n", key.CreatedAt.Add(*overlap).Format(time.RFC3339))
		return out.print(key, keyTable(key))
	})
	return cmd
}

func newKeyRevokeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "revoke ID", Short: "Revoke a key, by the id that list shows", Args: cobra.ExactArgs(1)}
	server := addProjectFlags(cmd)
	cmd.RunE = server.run(func(cmd *cobra.Command, c *client.Client, args []string) error {
		if err := c.RevokeKey(cmd.Context(), server.project, args[0]); err != nil {
			return err
		}
		cmd.PrintErrf("Revoked %s.\n", args[0])
		return nil
	})
	return cmd
}

func keyTable(keys ...project.Key) [][]string {
	rows := [][]string{{"ID", "KIND", "NAME", "CREATED", "KEY"}}
	for _, key := range keys {
		rows = append(rows, []string{key.ID, string(key.Kind), key.Name, key.CreatedAt.Format(time.DateOnly), cmp.Or(key.Secret, "(hidden)")})
	}
	return rows
}
