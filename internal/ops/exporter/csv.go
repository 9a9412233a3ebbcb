package exporter

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"strings"
	"unicode"

	"github.com/griddlehq/griddle/internal/store/event"
)

// formulaStarts make a spreadsheet evaluate a cell. Some accept the full-width forms too.
const formulaStarts = "=+-@＝＋－＠"

type csvEncoder struct {
	out         *csv.Writer
	spreadsheet bool
}

func newCSVEncoder(out *bufio.Writer, spreadsheet bool) csvEncoder {
	// Both writers keep their first error for finish.
	if spreadsheet {
		_, _ = out.WriteString("\uFEFF") // or Excel reads the text in a legacy code page
	}
	e := csvEncoder{csv.NewWriter(out), spreadsheet}
	e.out.UseCRLF = spreadsheet
	_ = e.out.Write(Columns)
	return e
}

func (e csvEncoder) write(in event.Input) error {
	return e.out.Write([]string{
		e.cell(in.ID), e.cell(in.Event), in.Timestamp.UTC().Format("2006-01-02T15:04:05.000Z"),
		e.cell(in.DistinctID), e.cell(in.SessionID), e.json(in.Properties.AppendJSON(nil)),
	})
}

func (e csvEncoder) finish() error {
	e.out.Flush()
	return e.out.Error()
}

// cell writes text as it is where it can. Readers of CSV trim spaces and change
// line ends, so text that has them, or looks escaped, is written as a JSON string.
func (e csvEncoder) cell(text string) string {
	switch {
	case text != strings.TrimSpace(text), strings.ContainsFunc(text, unicode.IsControl),
		strings.HasPrefix(text, `"`), strings.HasPrefix(text, "'"), e.spreadsheet && strings.Contains(text, ";"):
		return e.json([]byte(event.Text(text)))
	case e.spreadsheet && strings.IndexAny(text, formulaStarts) == 0:
		return "'" + text
	}
	return text
}

// SpreadsheetCell is text as a cell of CSV that no spreadsheet takes for a formula.
func SpreadsheetCell(text string) string { return csvEncoder{spreadsheet: true}.cell(text) }

// json hides semicolons from a spreadsheet that separates by them, in which
// a;=1+1 would be two cells and the second a formula.
func (e csvEncoder) json(text []byte) string {
	if e.spreadsheet {
		return strings.ReplaceAll(string(text), ";", `\u003b`)
	}
	return string(text)
}

// UnescapeCell gives the text that a cell of a CSV export stands for.
func UnescapeCell(cell string) string {
	if text, marked := strings.CutPrefix(cell, "'"); marked && strings.IndexAny(text, formulaStarts) == 0 {
		return text
	}
	var text string
	if strings.HasPrefix(cell, `"`) && json.Unmarshal([]byte(cell), &text) == nil {
		return text
	}
	return cell
}
