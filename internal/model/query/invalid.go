package query

import (
	"fmt"
	"strings"
)

// Invalid is a request that cannot be answered as it stands.
type Invalid struct {
	// Field is the offending part of the request, such as "filters[0].op".
	Field  string
	Reason string
}

// Invalidf makes an *Invalid.
func Invalidf(field, format string, arguments ...any) error {
	return &Invalid{Field: field, Reason: fmt.Sprintf(format, arguments...)}
}

func (e *Invalid) Error() string { return e.Field + ": " + e.Reason }

// SomeOf lists names for an error, and keeps it short where there are thousands.
func SomeOf(names []string) string {
	const most = 60
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
