package importer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/griddlehq/griddle/internal/ops/exporter"
)

const (
	separators = ",;\t|"
	// minKnownColumns tells a header from a title such as "Date,1 March".
	minKnownColumns = 2
)

// csvReader reads one event from each row below the header.
type csvReader struct {
	rows    rowReader
	mapper  *mapper
	header  []string
	columns []*column
	ours    bool // written by griddle export, whose cells may be escaped
	fields  []field
}

func newCSVReader(lines *lineReader, sample []byte, opts *Options) (*csvReader, error) {
	r := &csvReader{rows: rowReader{lines: lines}, mapper: newMapper(opts)}
	headerLine, err := r.findHeader(sample)
	if err != nil {
		return nil, err
	}
	for range headerLine - 1 {
		if _, err := lines.next(); err != nil {
			return nil, err
		}
	}
	if r.header, _, err = r.rows.next(); err != nil {
		return nil, err
	}
	if !allUTF8(r.header) {
		return nil, errNotUTF8
	}
	r.header = withoutBlankTail(r.header)
	if r.columns, err = r.mapper.table(r.header); err != nil {
		return nil, err
	}
	r.ours = slices.Equal(r.header, exporter.Columns)
	r.mapper.typer.commaSeparated = r.rows.separator == ','
	return r, nil
}

// findHeader picks the separator and the line that give the most known column names.
func (r *csvReader) findHeader(sample []byte) (int, error) {
	lines, most, headerLine := linesOf(sample), 0, 0
	for range sampleLines {
		l, err := lines.next()
		if err != nil {
			break
		}
		if separator, known := bestSeparator(l.text, r.mapper); known > most {
			most, headerLine, r.rows.separator = known, l.number, separator
		}
	}
	switch {
	case most > 0:
		return headerLine, nil
	case bytes.IndexByte(sample, 0) >= 0:
		return 0, errors.New("this is not text, Parquet or a known archive; a brotli file's name must end in .br, " +
			"and for UTF-16 without a byte-order mark pass --encoding utf-16le")
	}
	cells := strings.FieldsFunc(string(sample[:min(len(sample), 4096)]), func(c rune) bool { return strings.ContainsRune(separators+"\r\n", c) })
	return 0, cmp.Or(checkNotTotals(cells), errUnknownFormat)
}

// bestSeparator returns the separator that cuts text into the most column names with a meaning.
func bestSeparator(text string, m *mapper) (separator byte, known int) {
	for _, candidate := range []byte(separators) {
		targets := map[string]bool{}
		for name := range strings.SplitSeq(text, string(candidate)) {
			switch c := m.column(strings.Trim(name, `" `)); {
			case strings.ContainsAny(name, separators):
			case c.known:
				targets[c.target] = true
			case c.standsIn() != "":
				targets[c.standsIn()] = true
			}
		}
		if len(targets) > known {
			separator, known = candidate, len(targets)
		}
	}
	return separator, known
}

func (r *csvReader) describe() File { return r.mapper.describe(CSV) }

func (r *csvReader) next() (record, int, error) {
	for {
		cells, number, err := r.rows.next()
		if err != nil {
			return record{}, number, err
		}
		if len(withoutBlankTail(cells)) > 0 {
			rec, err := r.parse(cells)
			return rec, number, err
		}
	}
}

func (r *csvReader) parse(cells []string) (record, error) {
	if len(cells) == 1 && cells[0] == exporter.FailureMark {
		return record{}, errFailedExport
	}
	if !allUTF8(cells) {
		return record{}, errNotUTF8
	}
	filled := withoutBlankTail(cells)
	if slices.Equal(filled, r.header) {
		return record{}, skip("a repeated header")
	}
	if len(cells) < len(r.header) || len(filled) > len(r.header) {
		return record{}, badRecord{fmt.Errorf("the row has %d cells and the header %d", len(cells), len(r.header))}
	}
	r.fields = r.fields[:0]
	for i, cell := range filled {
		if cell == "" {
			continue
		}
		switch {
		case r.ours:
			cell = exporter.UnescapeCell(cell)
		case !r.columns[i].isIdentifier():
			cell = norm.NFC.String(cell) // macOS saves é as e and an accent
		case roundedNumber.MatchString(cell):
			return record{}, inColumn(r.header[i], roundedBySpreadsheet(cell))
		case wholeNumber.MatchString(cell):
			cell = cell[:len(cell)-len(".0")]
		}
		r.fields = append(r.fields, field{column: r.columns[i], text: cell})
	}
	return r.mapper.read(r.fields)
}

func allUTF8(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return !utf8.ValidString(cell) })
}

func withoutBlankTail(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}
