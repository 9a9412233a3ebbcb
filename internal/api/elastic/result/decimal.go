package result

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/griddlehq/griddle/internal/api/elastic/eserr"
	"github.com/griddlehq/griddle/internal/api/elastic/wire"
)

const (
	affix           = `((?:'[^']*'|[^'#0,.;])*)`
	maxPatternBytes = 100
)

var (
	decimalPattern = regexp.MustCompile(`^` + affix + `([#,]*[0,]*)(?:\.(0*)(#*))?(?:E(0+))?` + affix + `(?:;` + affix + `[#0,.]+` + affix + `)?$`)
	quotedText     = regexp.MustCompile(`'[^']*'`)
)

// Decimal compiles a pattern of Java's DecimalFormat, such as "#,##0.00". An empty one gives nil.
func Decimal(pattern string) (Format, error) {
	if pattern == "" {
		return nil, nil
	}
	parts := decimalPattern.FindStringSubmatch(pattern)
	if parts == nil || len(pattern) > maxPatternBytes || parts[5] != "" && len(parts[2]) != 1 {
		return nil, eserr.Unsupported("the number format [%.100s]", pattern)
	}
	d := decimal{whole: strings.Count(parts[2], "0"), fewest: len(parts[3]), most: len(parts[3]) + len(parts[4]), exponent: len(parts[5])}
	if comma := strings.LastIndexByte(parts[2], ','); comma >= 0 {
		d.grouping = len(parts[2]) - comma - 1
	}
	if parts[2] != "" && d.fewest == 0 {
		d.whole = max(d.whole, 1)
	}
	scale := 1.0
	if marks := quotedText.ReplaceAllString(parts[1]+parts[6], ""); strings.Contains(marks, "%") {
		scale = 100
	} else if strings.Contains(marks, "‰") {
		scale = 1000
	}
	unquote := strings.NewReplacer("''", "'", "'", "").Replace
	before, after := [2]string{unquote(parts[1]), unquote(parts[7])}, [2]string{unquote(parts[6]), unquote(parts[8])}
	if parts[7]+parts[8] == "" {
		before[1], after[1] = "-"+before[0], after[0]
	}
	return func(number float64) string {
		if wire.Finite(number) == nil {
			return wire.Double(number).String()
		}
		sign := int(math.Float64bits(number) >> 63)
		return before[sign] + d.digits(math.Abs(number)*scale) + after[sign]
	}, nil
}

// decimal counts the digits of a pattern.
type decimal struct{ whole, grouping, fewest, most, exponent int }

func (d decimal) digits(size float64) string {
	text, exponent := strconv.FormatFloat(size, 'f', d.most, 64), ""
	if d.exponent > 0 {
		text, exponent, _ = strings.Cut(strconv.FormatFloat(size, 'E', d.most, 64), "E")
		power, _ := strconv.Atoi(exponent[1:])
		exponent = fmt.Sprintf("E%s%0*d", strings.Trim(exponent[:1], "+"), d.exponent, power)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	whole, fraction = strings.TrimLeft(whole, "0"), fraction[:d.fewest]+strings.TrimRight(fraction[d.fewest:], "0")
	whole = strings.Repeat("0", max(d.whole-len(whole), 0)) + whole
	for at := len(whole) - d.grouping; d.grouping > 0 && at > 0; at -= d.grouping {
		whole = whole[:at] + "," + whole[at:]
	}
	switch {
	case fraction != "":
		return whole + "." + fraction + exponent
	case whole == "":
		return "0"
	default:
		return whole + exponent
	}
}
