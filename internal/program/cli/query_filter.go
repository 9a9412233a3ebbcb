package cli

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/griddlehq/griddle/internal/model/query"
)

const filterHelp = `Every --filter must hold. Quote it for the shell:

  country=DE,FR      is one of them (\, is a comma)     country!=DE,FR   is none
  page*=docs         contains the text                  page!*=docs      does not
  page~^/docs/       matches the RE2 pattern            page!~^/docs/    does not
  property:price>9   compares; also >=, < and <=
  utm_source         is set                             !utm_source      is not
  {"any":[...]}      is a filter as the API spells it`

var (
	// filterSyntax tries the longer operators first.
	filterSyntax = regexp.MustCompile(`(?s)^\s*([^=!*~<>]*[^=!*~<>\s])\s*(!\*=|\*=|==|=~|!=|!~|>=|<=|=|~|>|<)\s*(.*)$`)
	presence     = regexp.MustCompile(`^\s*(!?)([^=!*~<>\s]+)\s*$`)
	filterOps    = map[string]string{
		"=": "is", "==": "is", "!=": "is_not", "*=": "contains", "!*=": "not_contains",
		"~": "matches", "=~": "matches", "!~": "not_matches", ">": "gt", ">=": "gte", "<": "lt", "<=": "lte",
	}
)

func parseFilter(text string) (spec query.FilterSpec, err error) {
	if strings.HasPrefix(text, "{") {
		return spec, decodeStrictly(text, &spec)
	}
	if match := presence.FindStringSubmatch(text); match != nil {
		return query.FilterSpec{Field: match[2], Op: map[string]string{"": "is_set", "!": "not_set"}[match[1]]}, nil
	}
	match := filterSyntax.FindStringSubmatch(text)
	if match == nil {
		return spec, fmt.Errorf("%q is not a field, an operator and a value, such as country=DE", text)
	}
	spec = query.FilterSpec{Field: match[1], Op: filterOps[match[2]], Values: []query.Scalar{query.Scalar(match[3])}}
	if spec.Op == "is" || spec.Op == "is_not" {
		spec.Values = splitValues(match[3])
	}
	return spec, nil
}

func splitValues(list string) (values []query.Scalar) {
	// An argument cannot hold a NUL, so one can stand in for an escaped comma.
	for value := range strings.SplitSeq(strings.ReplaceAll(list, `\,`, "\x00"), ",") {
		values = append(values, query.Scalar(strings.ReplaceAll(strings.TrimSpace(value), "\x00", ",")))
	}
	return values
}
