package importer

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// badRecord is the reason why one record is rejected. The file goes on.
type badRecord struct{ error }

// skip is the reason why a sound record is no event.
type skip string

func (s skip) Error() string { return string(s) }

// errAmbiguous stops an import at a value that has more than one reading, until
// an option says which is meant.
var errAmbiguous = errors.New("ambiguous")

var (
	errNotUTF8      = needsOption("the text is not UTF-8: pass --encoding, such as windows-1252 or shift_jis")
	errFailedExport = errors.New("the export that wrote this file failed here, so the file is incomplete")
)

type optionError string

func (e optionError) Error() string      { return string(e) }
func (optionError) Is(target error) bool { return target == errAmbiguous }

func needsOption(format string, args ...any) error {
	return optionError(fmt.Sprintf(format, args...))
}

// quote shows a value from a file in a message, safe for a terminal and cut short.
func quote(text string) string {
	const most = 200
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return strconv.Quote(text)
}
