package importer

import (
	"errors"
	"io"
	"strings"
)

// maxRowLines bounds how far a quote that is never closed is followed.
const maxRowLines = 1000

// rowReader splits CSV into rows. It stands in for encoding/csv, in which a
// stray quote swallows the rest of the file; here it costs its own line.
type rowReader struct {
	lines     *lineReader
	separator byte
}

var errUnclosedQuote = errors.New("a quoted cell is not closed")

// next returns a row's cells, without the spaces around them, and its first line.
func (r *rowReader) next() (cells []string, number int, err error) {
	first, err := r.lines.next()
	if err != nil {
		return nil, 0, err
	}
	if first.tooLong {
		return nil, first.number, badRecord{errTooLong}
	}
	var further []line
	for rest, more := first.text, true; more; {
		var cell string
		if quoted, ok := strings.CutPrefix(skipSpaces(rest), `"`); ok {
			cell, rest, err = r.cutQuoted(quoted, &further)
			if errors.Is(err, errUnclosedQuote) {
				r.lines.putBack(further)
				err = badRecord{err}
			}
			if err != nil {
				return nil, first.number, err
			}
			rest, more = strings.CutPrefix(rest, string(r.separator))
		} else {
			cell, rest, more = strings.Cut(rest, string(r.separator))
		}
		cells = append(cells, strings.Trim(strings.TrimSpace(cell), "\x00"))
	}
	return cells, first.number, nil
}

// cutQuoted reads up to the closing quote, adding any lines it needs to further.
func (r *rowReader) cutQuoted(text string, further *[]line) (cell, rest string, err error) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, `"`)
		out.WriteString(before)
		switch {
		case found && strings.HasPrefix(after, `"`):
			out.WriteByte('"')
			text = after[1:]
		case found:
			if rest = skipSpaces(after); rest != "" && rest[0] != r.separator {
				return "", "", errUnclosedQuote
			}
			return out.String(), rest, nil
		default:
			l, err := r.lines.next()
			if errors.Is(err, io.EOF) {
				return "", "", errUnclosedQuote
			} else if err != nil {
				return "", "", err
			}
			*further = append(*further, l)
			if l.tooLong || len(*further) >= maxRowLines || out.Len() > maxRecordBytes {
				return "", "", errUnclosedQuote
			}
			out.WriteByte('\n')
			text = l.text
		}
	}
}

func skipSpaces(text string) string { return strings.TrimLeft(text, " ") }
