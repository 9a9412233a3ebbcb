package importer

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/griddlehq/griddle/internal/event"
	"github.com/griddlehq/griddle/internal/exporter"
)

// jsonReader reads one event from each JSON object.
type jsonReader struct {
	object func() (line, error)
	mapper *mapper
	fields []field
}

func (r *jsonReader) next() (record, int, error) {
	l, err := r.object()
	if err != nil {
		return record{}, l.number, err
	}
	rec, err := r.parse(l.text)
	return rec, l.number, err
}

func (r *jsonReader) parse(text string) (record, error) {
	if _, closing := exporter.ParseClosingLine(text); closing {
		return record{}, skip("the closing line of an export")
	}
	if text == exporter.FailureMark {
		return record{}, errFailedExport
	}
	if !utf8.ValidString(text) {
		return record{}, errNotUTF8
	}
	if !strings.HasPrefix(text, "{") {
		return record{}, badRecord{errors.New("not a JSON object")}
	}
	var members event.Properties
	if err := json.Unmarshal([]byte(text), &members); err != nil {
		return record{}, badRecord{fmt.Errorf("not valid JSON: %w", err)}
	}
	r.fields = r.fields[:0]
	for _, member := range members {
		r.fields = append(r.fields, field{column: r.mapper.column(member.Name), json: member.Value})
	}
	return r.mapper.record(r.fields)
}

// objectSplitter cuts the objects out of a JSON array, or out of a run of
// indented objects. It only matches braces, so one object that is malformed or
// too long does not end the file, as it would for a json.Decoder.
type objectSplitter struct {
	in      *bufio.Reader
	line    int
	afterCR bool
	arrays  int // open ones around the objects
	text    []byte
}

func (s *objectSplitter) next() (line, error) {
	for {
		c, err := s.readByte()
		if errors.Is(err, io.EOF) && s.arrays > 0 {
			return line{number: s.line}, damaged(errors.New("the JSON array is not closed"))
		} else if err != nil {
			return line{}, err
		}
		switch c {
		case '[':
			s.arrays++
		case ']':
			s.arrays--
		case ',', ' ', '\t', '\r', '\n':
		default:
			return s.value(c)
		}
	}
}

// value reads the value that starts with c.
func (s *objectSplitter) value(c byte) (line, error) {
	l := line{number: s.line}
	s.text = s.text[:0]
	depth, inString, escaped := 0, false, false
	for {
		if l.tooLong = len(s.text) >= maxRecordBytes; !l.tooLong {
			s.text = append(s.text, c)
		}
		switch {
		case escaped:
			escaped = false
		case inString:
			escaped, inString = c == '\\', c != '"'
		case c == '"':
			inString = true
		case c == '{':
			depth++
		case c == '}':
			depth--
		}
		if depth <= 0 && !inString && (c == '}' || s.atDelimiter()) {
			break
		}
		var err error
		if c, err = s.readByte(); errors.Is(err, io.EOF) {
			return l, damaged(errors.New("the JSON value that starts here does not end"))
		} else if err != nil {
			return l, err
		}
	}
	if l.tooLong {
		return l, badRecord{errTooLong}
	}
	l.text = string(s.text)
	return l, nil
}

func (s *objectSplitter) atDelimiter() bool {
	ahead, err := s.in.Peek(1)
	return err != nil || strings.IndexByte(",]\r\n", ahead[0]) >= 0
}

func (s *objectSplitter) readByte() (byte, error) {
	c, err := s.in.ReadByte()
	if c == '\r' || c == '\n' && !s.afterCR {
		s.line++
	}
	s.afterCR = c == '\r'
	return c, err
}
