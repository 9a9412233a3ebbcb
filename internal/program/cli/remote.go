package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/program/client"
)

// remoteFlags are those of a command that calls a server.
type remoteFlags struct {
	url, key string
	// project is set by addProjectFlags alone.
	project string
}

// addRemoteFlags gives cmd --url and --key.
func addRemoteFlags(cmd *cobra.Command) *remoteFlags {
	r, flags := &remoteFlags{}, cmd.Flags()
	flags.StringVar(&r.url, "url", "http://"+defaultAddress, "the server's `URL`")
	flags.StringVar(&r.key, "key", "", "a project's `KEY`, or the admin key")
	bindVariable(flags.Lookup("url"))
	bindVariable(flags.Lookup("key"))
	return r
}

// addProjectFlags gives cmd --url, --key and a required --project.
func addProjectFlags(cmd *cobra.Command) *remoteFlags {
	r := addRemoteFlags(cmd)
	cmd.Flags().StringVar(&r.project, "project", "", "the project's `NAME`")
	bindVariable(cmd.Flags().Lookup("project"))
	cobra.CheckErr(cmd.MarkFlagRequired("project"))
	return r
}

func (r *remoteFlags) client() (*client.Client, error) {
	if r.key == "" {
		return nil, usageError{errors.New("a key is needed: give --key or set GRIDDLE_KEY")}
	}
	c, err := client.New(r.url, r.key)
	if err != nil {
		return nil, usageError{err}
	}
	return c, nil
}

// run makes a command's RunE of a function that needs the client.
func (r *remoteFlags) run(action func(cmd *cobra.Command, c *client.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := r.client()
		if err != nil {
			return err
		}
		return action(cmd, c, args)
	}
}
