package importer

import (
	"fmt"
	"slices"
	"strings"
)

// totalNames are the folded names of what reports count.
var totalNames = strings.Fields(`visitors uniquevisitors uniques users totalusers activeusers newusers visits sessions
	pageviews uniquepageviews views screenpageviews bounces bouncerate entrances eventcount uniqueconversions
	nbvisits nbuniqvisitors nbhits nbactions impressions`)

// checkNotTotals explains a file that names no visitor and has such a column.
func checkNotTotals(names []string) error {
	for _, name := range names {
		if slices.Contains(totalNames, fold(name)) {
			return fmt.Errorf("this is a report of daily totals or other sums, such as Plausible exports: it counts %s, and has no row for each view or event. "+
				"Visits cannot be rebuilt from totals, so import the site's access logs or an export of raw events", quote(strings.Trim(name, `" `)))
		}
	}
	return nil
}
