package sqlparse

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/maypok86/otter/v2"
)

// A dashboard sends the same statements again and again, with other times. The engine prints a
// time as it was written, so what it made of one statement serves for all of them.

const (
	// standIn begins the digits that take a time's place.
	standIn           = "9182736450"
	maxStandIns       = 1000
	maxTemplatesBytes = 16 << 20
)

// timeLiteral matches Unix seconds or milliseconds, and a date in quotes with or without its time.
var timeLiteral = regexp.MustCompile(`^(?:[1-9]\d{9,12}|'\d{4}-\d\d-\d\d(?:[ T][\d:.]+Z?)?')$`)

// Remembering gives a parser that asks the engine once for the statements which differ only in their times.
func (p *Parser) Remembering() *Parser {
	remembering := *p
	remembering.templates = otter.Must(&otter.Options[string, string]{
		MaximumWeight: maxTemplatesBytes,
		Weigher:       func(template, printed string) uint32 { return uint32(len(template) + len(printed)) },
	})
	return &remembering
}

// print gives the engine's own text of a statement.
func (p *Parser) print(ctx context.Context, sql string) (string, error) {
	const function = "formatQuerySingleLine"
	if p.templates == nil || strings.Contains(sql, standIn) {
		return p.format(ctx, function, sql)
	}
	var template strings.Builder
	var swaps []string
	copied := 0
	for token := range Tokens(sql) {
		if len(token.Text) >= len(standIn) && len(swaps) < 2*maxStandIns && timeLiteral.MatchString(token.Text) {
			value, digits := strings.Trim(token.Text, "'"), fmt.Sprintf("%s%03d", standIn, len(swaps)/2)
			template.WriteString(sql[copied:token.Start] + strings.Replace(token.Text, value, digits, 1))
			swaps, copied = append(swaps, digits, value), token.End
		}
	}
	template.WriteString(sql[copied:])
	printed, known := p.templates.GetIfPresent(template.String())
	if !known {
		var err error
		if printed, err = p.format(ctx, function, template.String()); err != nil {
			return p.format(ctx, function, sql) // Its error is to point into the statement as it came.
		}
		p.templates.Set(template.String(), printed)
	}
	return strings.NewReplacer(swaps...).Replace(printed), nil
}
