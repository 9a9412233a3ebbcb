package schema

import "slices"

// IsGriddles reports whether a database with these tables is one that Griddle keeps its data in.
func IsGriddles(tables []string) bool {
	return slices.Contains(tables, "schema_migrations") && slices.Contains(tables, "server_state")
}
