package datefmt

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// pattern is a Java date pattern. Names are English, and weeks are ISO 8601's.
type pattern []element

// element is a run of one letter, a literal, or an optional section.
type element struct {
	letter   byte
	width    int
	literal  string
	optional pattern
}

const (
	letters         = "yuYMLdDwEeQHkhKamsSXxZzV"
	maxPatternBytes = 256
)

func compilePattern(source string) (pattern, error) {
	if source == "" || len(source) > maxPatternBytes {
		return nil, fmt.Errorf("a pattern has 1 to %d characters", maxPatternBytes)
	}
	compiled, rest, err := compileSection(source)
	if err == nil && rest != "" {
		err = errors.New("] comes without [")
	}
	return compiled, err
}

// compileSection reads up to the bracket that closes a section.
func compileSection(source string) (section pattern, rest string, err error) {
	for source != "" && source[0] != ']' {
		var next element
		switch char := source[0]; {
		case char == '[':
			if next.optional, source, err = compileSection(source[1:]); err != nil {
				return nil, "", err
			}
			source = strings.TrimPrefix(source, "]")
		case char == '\'':
			if next.literal, source, err = cutQuoted(source); err != nil {
				return nil, "", err
			}
		case 'a' <= char|0x20 && char|0x20 <= 'z':
			if strings.IndexByte(letters, char) < 0 {
				return nil, "", fmt.Errorf("unknown pattern letter: %c", char)
			}
			after := strings.TrimLeft(source, source[:1])
			next, source = element{letter: char, width: len(source) - len(after)}, after
		default:
			next.literal, source = source[:1], source[1:]
		}
		section = append(section, next)
	}
	return section, source, nil
}

// cutQuoted reads 'text', in which, as outside, two quotes stand for one.
func cutQuoted(source string) (literal, rest string, err error) {
	if after, doubled := strings.CutPrefix(source, "''"); doubled {
		return "'", after, nil
	}
	for {
		text, after, closed := strings.Cut(source[1:], "'")
		if !closed {
			return "", "", errors.New("a quote is not closed")
		}
		if !strings.HasPrefix(after, "'") {
			return literal + text, after, nil
		}
		literal, source = literal+text+"'", after
	}
}

func (p pattern) print(instant time.Time) string {
	var text strings.Builder
	for _, element := range p {
		text.WriteString(element.print(instant))
	}
	return text.String()
}

func (e element) print(t time.Time) string {
	weekYear, week := t.ISOWeek()
	switch e.letter {
	case 'y', 'u':
		return e.year(t.Year())
	case 'Y':
		return e.year(weekYear)
	case 'M', 'L':
		if e.width > 2 {
			return e.name(t.Month().String())
		}
		return e.padded(int(t.Month()))
	case 'E':
		return e.name(t.Weekday().String())
	case 'e':
		return e.padded(daysSinceMonday(t) + 1)
	case 'Q':
		quarter := (int(t.Month()) + 2) / 3
		if e.width > 2 {
			return "Q" + strconv.Itoa(quarter)
		}
		return e.padded(quarter)
	case 'w':
		return e.padded(week)
	case 'd':
		return e.padded(t.Day())
	case 'D':
		return e.padded(t.YearDay())
	case 'H':
		return e.padded(t.Hour())
	case 'k':
		return e.padded((t.Hour()+23)%24 + 1)
	case 'h':
		return e.padded((t.Hour()+11)%12 + 1)
	case 'K':
		return e.padded(t.Hour() % 12)
	case 'a':
		return t.Format("PM")
	case 'm':
		return e.padded(t.Minute())
	case 's':
		return e.padded(t.Second())
	case 'S':
		return fmt.Sprintf("%09d", t.Nanosecond())[:min(e.width, 9)]
	case 'X', 'x', 'Z', 'z', 'V':
		return e.zone(t)
	default:
		return e.literal + e.optional.print(t)
	}
}

func daysSinceMonday(t time.Time) int { return (int(t.Weekday()) + 6) % 7 }

func (e element) padded(number int) string { return fmt.Sprintf("%0*d", e.width, number) }

func (e element) year(year int) string {
	if e.width == 2 {
		year %= 100
	}
	if e.width >= 4 && year > 9999 {
		return "+" + e.padded(year)
	}
	return e.padded(year)
}

func (e element) name(full string) string {
	if e.width <= 3 {
		return full[:3]
	}
	return full
}

func (e element) zone(t time.Time) string {
	_, offset := t.Zone()
	switch {
	case e.letter == 'z':
		return t.Format("MST")
	case e.letter == 'V':
		return t.Location().String()
	case offset == 0 && (e.letter == 'X' || e.width == 5 && e.letter == 'Z'):
		return "Z"
	case e.width == 5, e.width == 3 && e.letter != 'Z':
		return t.Format("-07:00")
	case e.width == 1 && e.letter != 'Z' && offset%3600 == 0:
		return t.Format("-07")
	default:
		return t.Format("-0700")
	}
}
