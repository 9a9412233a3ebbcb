package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

const variableAnnotation = "variable"

// bindVariable lets GRIDDLE_SOME_FLAG stand in for --some-flag.
func bindVariable(flag *pflag.Flag) {
	variable := "GRIDDLE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
	if flag.Annotations == nil {
		flag.Annotations = map[string][]string{}
	}
	flag.Annotations[variableAnnotation] = []string{variable}
	flag.Usage += " [$" + variable + "]"
}

// readEnvironment sets each bound flag that the command line left out.
func readEnvironment(flags *pflag.FlagSet) error {
	var failures []error
	flags.VisitAll(func(flag *pflag.Flag) {
		for _, variable := range flag.Annotations[variableAnnotation] {
			if value := os.Getenv(variable); value != "" && !flag.Changed {
				if err := flags.Set(flag.Name, value); err != nil {
					failures = append(failures, fmt.Errorf("%s: %w", variable, err))
				}
			}
		}
	})
	return errors.Join(failures...)
}
