package importer

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/griddlehq/griddle/internal/store/event"
)

// Decimal is the decimal mark of a CSV file's numbers.
type Decimal string

// With neither mark, only a number that has one reading is accepted.
const (
	DecimalPoint Decimal = "point"
	DecimalComma Decimal = "comma"
)

var (
	// No leading zeros, and a sign in the exponent: 007 and 12e45 are codes.
	pointNumber = regexp.MustCompile(`^-?(0|[1-9]\d*|[1-9]\d{0,2}([,\x{a0}\x{202f}]\d{3})+)(\.\d+)?([eE][+-]\d\d?)?$`)
	commaNumber = regexp.MustCompile(`^-?(0|[1-9]\d*|[1-9]\d{0,2}([.\x{a0}\x{202f}]\d{3})+)(,\d+)?([eE][+-]\d\d?)?$`)
	fromPoint   = strings.NewReplacer(",", "", "\u00a0", "", "\u202f", "")
	fromComma   = strings.NewReplacer(",", ".", ".", "", "\u00a0", "", "\u202f", "")

	roundedNumber = regexp.MustCompile(`^\d[.,]\d{1,5}E\+\d\d$`)
	// A data frame writes a column of whole numbers so, if one of them is missing.
	wholeNumber = regexp.MustCompile(`^\d+[.,]0$`)
	// An accountant's negative. The fraction tells it from (030) or 12-.
	bookNegative = regexp.MustCompile(`^\(([\d.,]+[.,]\d+)\)$|^([\d.,]+[.,]\d+)-$`)
)

// cellTyper gives a CSV cell, which is only text, the JSON type that it shows.
type cellTyper struct {
	decimal Decimal
	// A spreadsheet that writes decimal commas does not separate by commas, so
	// in such a file 1.234 needs no question.
	commaSeparated bool
}

func (t cellTyper) value(text string) (event.Value, error) {
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return event.Value(strings.ToLower(text)), nil
	}
	number := strings.Replace(text, "−", "-", 1)
	if strings.HasSuffix(number, ")") || strings.HasSuffix(number, "-") {
		number = bookNegative.ReplaceAllString(number, "-$1$2")
	}
	if number == "" || !strings.ContainsRune("-0123456789", rune(number[0])) {
		return event.Text(text), nil
	}
	byPoint := t.decimal != DecimalComma && pointNumber.MatchString(number)
	byComma := t.decimal != DecimalPoint && commaNumber.MatchString(number)
	if t.decimal == "" && !strings.Contains(number, ",") && (t.commaSeparated || strings.Count(number, ".") > 1) {
		byComma = false // 192.168.100.200 is no number
	}
	switch {
	case byPoint && byComma && strings.ContainsAny(number, ".,"):
		return "", needsOption("%s could have a decimal mark or a thousands mark: pass --decimal point or comma", quote(text))
	case byPoint:
		return event.Value(fromPoint.Replace(number)), nil
	case byComma:
		return event.Value(fromComma.Replace(number)), nil
	}
	return event.Text(text), nil
}

func roundedBySpreadsheet(text string) error {
	return fmt.Errorf("%s is a long number that a spreadsheet has rounded: save the column as text", quote(text))
}
