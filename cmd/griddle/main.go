// Command griddle is an analytics server for ClickHouse, and its client.
package main

import (
	"os"

	"github.com/griddlehq/griddle/internal/program/cli"
)

func main() { os.Exit(cli.Main()) }
