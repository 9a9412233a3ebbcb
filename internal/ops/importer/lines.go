package importer

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
)

// maxRecordBytes bounds one line, JSON object or CSV row.
const maxRecordBytes = 4 << 20

var errTooLong = errors.New("the record is over 4 MiB")

// line is one line of text, without its end.
type line struct {
	text    string
	number  int
	tooLong bool // the text was dropped
	unended bool // the input stops without a line end
}

// lineReader splits at LF, CRLF and a lone CR. Unlike bufio.Scanner it goes on
// after a line that is too long, and never returns the fragment that precedes
// a read error as if it were a line.
type lineReader struct {
	in      *bufio.Reader
	number  int
	afterCR bool
	pending []byte
	unread  []line
}

func (r *lineReader) next() (line, error) {
	if len(r.unread) > 0 {
		l := r.unread[0]
		r.unread = r.unread[1:]
		return l, nil
	}
	r.pending = r.pending[:0]
	size := 0
	for {
		if _, err := r.in.Peek(1); err != nil {
			if errors.Is(err, io.EOF) && size > 0 {
				return r.finish(size, true), nil
			}
			return line{}, err
		}
		chunk, _ := r.in.Peek(min(r.in.Buffered(), 4096))
		if r.afterCR {
			r.afterCR = false
			if chunk[0] == '\n' {
				_, _ = r.in.Discard(1)
				continue
			}
		}
		end := lineEnd(chunk)
		if size += end; size <= maxRecordBytes {
			r.pending = append(r.pending, chunk[:end]...)
		}
		if end < len(chunk) {
			r.afterCR = chunk[end] == '\r'
			_, _ = r.in.Discard(end + 1)
			return r.finish(size, false), nil
		}
		_, _ = r.in.Discard(end)
	}
}

func (r *lineReader) finish(size int, unended bool) line {
	r.number++
	if size > maxRecordBytes {
		return line{number: r.number, tooLong: true}
	}
	return line{text: string(r.pending), number: r.number, unended: unended}
}

// putBack makes next return these lines again, first to last.
func (r *lineReader) putBack(lines []line) {
	r.unread = append(lines[:len(lines):len(lines)], r.unread...)
}

// lineEnd is the index of the first CR or LF, or the length of the text.
func lineEnd(text []byte) int {
	for _, end := range []byte{'\n', '\r'} {
		if i := bytes.IndexByte(text, end); i >= 0 {
			text = text[:i]
		}
	}
	return len(text)
}

func linesOf(text []byte) *lineReader {
	return &lineReader{in: bufio.NewReader(bytes.NewReader(text))}
}

// nextText returns the next line that is not blank, without the spaces around it.
func (r *lineReader) nextText() (line, error) {
	for {
		l, err := r.next()
		if err != nil {
			return l, err
		}
		if l.tooLong {
			return l, badRecord{errTooLong}
		}
		if l.text = strings.TrimSpace(l.text); l.text != "" {
			return l, nil
		}
	}
}
