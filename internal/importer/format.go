package importer

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/griddlehq/griddle/internal/exporter"
)

// Format is a kind of file.
type Format string

// PostHog's export is one of NDJSON, CSV and Parquet, with columns of its own.
const (
	AccessLog Format = "log"
	NDJSON    Format = "ndjson"
	CSV       Format = "csv"
	Parquet   Format = "parquet"
	PostHog   Format = "posthog"
)

// Formats lists what Options.Format may be.
var Formats = []Format{AccessLog, NDJSON, CSV, Parquet, PostHog}

// sampleLines is how many lines may precede the first one that shows the format.
const sampleLines = 100

// A reader yields the records of one file.
type reader interface {
	// next returns the next record and its line. After a badRecord or a skip
	// there is more to read; io.EOF and every other error end the file.
	next() (record, int, error)
}

// newReader finds the format of src, unless the options name one.
func newReader(src *source, opts *Options) (reader, Format, error) {
	format := opts.Format
	detect := format == "" || format == PostHog
	if format == Parquet || detect && src.startsWith(parquetMagic) {
		r, err := newParquetReader(src, opts)
		return r, Parquet, err
	}
	if src.startsWith(zipMagic) {
		return nil, "", errors.New("this is a workbook or a zip archive: save it as CSV, or unpack it")
	}
	text := bufio.NewReaderSize(transform.NewReader(src, unicode.BOMOverride(opts.decoder())), sampleBytes)
	sample, err := text.Peek(sampleBytes)
	if err != nil && !errors.Is(err, io.EOF) && len(sample) == 0 {
		return nil, "", err
	}
	if detect {
		format = detectFormat(sample)
	}
	lines := &lineReader{in: text}
	switch {
	case format == AccessLog:
		r := &logReader{lines: lines, host: opts.Host}
		if r.host == "" {
			r.site = siteOf(sample)
		}
		return r, format, nil
	case format == CSV:
		r, err := newCSVReader(lines, sample, opts)
		return r, format, err
	case spansLines.Match(sample):
		return &jsonReader{object: (&objectSplitter{in: text, line: 1}).next, mapper: newMapper(opts)}, format, nil
	default:
		return &jsonReader{object: lines.nextText, mapper: newMapper(opts)}, format, nil
	}
}

// spansLines matches the start of a JSON array of objects, or of an indented
// object, after any comments or code fence.
var spansLines = regexp.MustCompile(`^(\s*(//|#|\x60)[^\n]*\n)*\s*(\[\s*[{\]]|\{[ \t]*[\r\n])`)

func detectFormat(sample []byte) Format {
	if len(bytes.TrimSpace(sample)) == 0 || spansLines.Match(sample) {
		return NDJSON
	}
	lines := linesOf(sample)
	for range sampleLines {
		l, err := lines.next()
		if err != nil {
			break
		}
		text := strings.TrimSpace(l.text)
		if text == exporter.FailureMark || strings.HasPrefix(text, `{"`) || strings.HasPrefix(text, "{") && json.Valid([]byte(text)) {
			return NDJSON
		}
		if _, err := parseLogLine(text); err == nil {
			return AccessLog
		}
		if _, known := bestSeparator(l.text, newMapper(&Options{})); known >= minKnownColumns {
			break // a cell further down may well hold a log line
		}
	}
	return CSV
}
