package importer

import (
	"slices"
	"strings"
)

var (
	// nullMarkers are what logs and database dumps write for a missing value.
	nullMarkers = []string{"-", `\N`, "NULL", "null", "(null)", "<null>", "<nil>", "(not set)"}
	// nullIDs are what programs and spreadsheets write. As other text they could be meant: NA is Namibia.
	nullIDs = []string{"Null", "None", "none", "nil", "NaN", "nan", "NA", "N/A", "n/a", "#N/A", "<NA>", "undefined", "(none)", "--", "[object Object]"}
	// signedOutIDs stand for everyone who is not signed in, if the row has another way to tell visitors apart.
	signedOutIDs = []string{"0", "-1", "anonymous", "anon", "guest", "unknown", "00000000-0000-0000-0000-000000000000"}
)

func isNull(text string) bool {
	return slices.Contains(nullMarkers, text) || slices.Contains(nullIDs, text)
}

// dropNulls keeps a marker from being taken for a value that many rows share.
func (r *row) dropNulls() {
	r.drop(func(f field) bool {
		switch {
		case !f.known:
			return f.text == `\N` || f.text == "NULL"
		case f.isIdentifier() || f.target == addressProperty:
			text := strings.TrimSpace(f.value())
			return isNull(text) || text == "" && f.value() != ""
		}
		return slices.Contains(nullMarkers, f.value())
	})
	if at := r.winner(distinctIDField); at >= 0 && slices.Contains(signedOutIDs, strings.ToLower(r.fields[at].value())) {
		user := r.fields[at].column
		if slices.ContainsFunc(r.fields, func(f field) bool {
			return f.column != user && f.value() != "" && (f.role.part.isAddress() || f.target == deviceProperty || f.target == distinctIDField)
		}) {
			r.drop(func(f field) bool { return f.column == user })
		}
	}
}
