package schema

import (
	"regexp"
	"strings"
)

// refuseOwn keeps Griddle's own tables from being attached, as they hold every project's data and keys.
// On a cluster, their rows are in a second database.
func (t *Table) refuseOwn(own string, definitions ...definition) error {
	if t.Spec.Proxied {
		return nil
	}
	for _, database := range []string{own, own + "_local"} {
		if t.Spec.Database == database {
			return Refuse("%s is in Griddle's own database, which holds every project's data and keys", t)
		}
		for _, d := range definitions {
			if d.family() == "" && d.reads(database) {
				return Refuse("%s reads Griddle's own database, %s, which holds every project's data and keys", t, database)
			}
		}
	}
	return nil
}

// reads reports whether a view's query, or the arguments of an engine such as Merge, name a database.
func (d definition) reads(database string) bool {
	name := regexp.QuoteMeta(database)
	return regexp.MustCompile(`(^|\W)`+name+"`?\\.|'"+name+`'`).MatchString(d.created) || strings.Contains(d.engineFull, "REGEXP(")
}
