package importer

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/griddlehq/griddle/internal/ops/exporter"
	"github.com/griddlehq/griddle/internal/store/event"
	"github.com/griddlehq/griddle/internal/store/ingest"
)

// jsonReader reads one event from each JSON object.
type jsonReader struct {
	object func() (line, error)
	mapper *mapper
	fields []field
	// begun says that the file has an event, and so is no report of totals.
	begun bool
}

func (r *jsonReader) describe() File { return r.mapper.describe(NDJSON) }

func (r *jsonReader) next() (record, int, error) {
	l, err := r.object()
	if err != nil {
		return record{}, l.number, err
	}
	rec, err := r.parse(unwrap(l.text))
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
	if err := r.split(text); err != nil {
		return record{}, badRecord{err}
	}
	if !r.begun {
		if err := r.checkNotTotals(); err != nil {
			return record{}, err
		}
	}
	rec, err := r.mapper.read(r.fields)
	r.begun = r.begun || err == nil
	return rec, err
}

func (r *jsonReader) split(text string) error {
	members, err := decodeObject(text)
	r.fields = r.fields[:0]
	for _, member := range members {
		r.fields = append(r.fields, field{column: r.mapper.column(member.Name), json: member.Value})
	}
	return err
}

func (r *jsonReader) checkNotTotals() error {
	var names []string
	for _, f := range r.fields {
		if f.isIdentifier() || f.role.part.isAddress() || f.target == propertiesField || f.target == timestampField {
			return nil
		}
		names = append(names, f.name)
	}
	return checkNotTotals(names)
}

// identify gives a request that was read from text in another way the id that this reader gives it.
func (r *jsonReader) identify(rec *record, text string) {
	if r.split(text) != nil {
		return
	}
	if own, err := r.mapper.read(r.fields); err == nil {
		if rec.former = own.former; rec.former == nil && own.ID+own.DistinctID != "" {
			rec.former = &own
		}
	}
	rec.content = spell(r.fields)
}

// maxJSONDepth protects the validator, which recurses. The server's own limit is lower.
const maxJSONDepth = 1000

// decodeObject returns the members of a JSON object, which share text's memory.
func decodeObject(text string) (event.Properties, error) {
	object := gjson.Parse(text)
	switch {
	case !object.IsObject():
		return nil, errors.New("not a JSON object")
	case len(text) > maxJSONDepth && ingest.Depth(text) > maxJSONDepth:
		return nil, fmt.Errorf("a property is nested more than %d levels deep", event.MaxDepth)
	case !gjson.Valid(text):
		// This decoder is several times slower, but says what is wrong.
		return nil, fmt.Errorf("not valid JSON: %w", json.Unmarshal([]byte(text), new(json.RawMessage)))
	}
	members := make(event.Properties, 0, 8)
	for name, value := range object.ForEach {
		members = append(members, event.Property{Name: name.Str, Value: event.Value(value.Raw)})
	}
	return members, nil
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
