package exporter

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"

	"github.com/griddlehq/griddle/internal/store/event"
)

// The server sends an export as NDJSON and closes it with {"exported":COUNT}.
// The proof is in the body since a proxy may drop trailers, or end a broken
// response as if it were whole.
const closingPrefix = `{"exported":`

// ErrIncomplete is the error of a stream that ends without its closing line.
var ErrIncomplete = errors.New("the export is incomplete")

// WriteStream sends events, and the closing line only if they end without an error.
func WriteStream(w io.Writer, events iter.Seq2[event.Input, error]) error {
	count, err := Write(w, NDJSON, events)
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%d}\n", closingPrefix, count)
	}
	return err
}

// ParseClosingLine returns the count of events, if line is a closing line.
func ParseClosingLine(line string) (count int, ok bool) {
	number, ok := strings.CutPrefix(line, closingPrefix)
	if !ok || !strings.HasSuffix(number, "}") {
		return 0, false
	}
	count, err := strconv.Atoi(strings.TrimSuffix(number, "}"))
	return count, err == nil
}

// ReadStream yields what WriteStream sent, and ends in an error unless all of it came.
func ReadStream(r io.Reader) iter.Seq2[event.Input, error] {
	return func(yield func(event.Input, error) bool) {
		lines := bufio.NewReaderSize(r, 64<<10)
		for count := 0; ; count++ {
			in, err := readEvent(lines, count)
			if errors.Is(err, errClosed) {
				return
			} else if err != nil {
				err = fmt.Errorf("%w after %d events: %w", ErrIncomplete, count, err)
			}
			if !yield(in, err) || err != nil {
				return
			}
		}
	}
}

var errClosed = errors.New("closed")

func readEvent(lines *bufio.Reader, count int) (event.Input, error) {
	line, err := lines.ReadString('\n')
	if errors.Is(err, io.EOF) {
		return event.Input{}, io.ErrUnexpectedEOF
	} else if err != nil {
		return event.Input{}, err
	}
	line = strings.TrimSuffix(line, "\n")
	sent, closing := ParseClosingLine(line)
	switch {
	case line == FailureMark:
		return event.Input{}, errors.New("the server failed; its log has the cause")
	case !closing:
		return event.Decode(line)
	case sent != count:
		return event.Input{}, fmt.Errorf("the server sent %d", sent)
	}
	return event.Input{}, errClosed
}
