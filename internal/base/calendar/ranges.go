package calendar

import (
	"fmt"
	"regexp"
	"strconv"
	"time"
)

// ParseBound reads an RFC 3339 instant, or a date as the start of that local day.
func ParseBound(text string, zone *time.Location) (time.Time, error) {
	bound, err := time.Parse(time.RFC3339Nano, text)
	if date, dateErr := time.Parse(time.DateOnly, text); dateErr == nil {
		bound, err = Midnight(date.Year(), date.Month(), date.Day(), zone), nil
	}
	if err != nil {
		return time.Time{}, fmt.Errorf("%q is neither a date (2026-03-01) nor an RFC 3339 instant (2026-03-01T10:00:00Z)", text)
	}
	if bound.Before(Always.From) || bound.After(Always.To) {
		return time.Time{}, fmt.Errorf("%q is outside the years 1900 to 2298", text)
	}
	// Data is kept to the millisecond, so rounding up selects the same rows.
	return ceil(bound, time.Millisecond), nil
}

var countedRange = regexp.MustCompile(`^([1-9][0-9]{0,3})(m|h|d|mo)$`)

// Range resolves a named range. Those counted in days or longer are whole
// local days and end with today; minutes and hours end now.
func Range(name string, now time.Time, zone *time.Location) (Window, error) {
	now = ceil(now, time.Millisecond).In(zone)
	year, month, day := now.Date()
	monday := day - (int(now.Weekday())+6)%7
	at := func(year int, month time.Month, day int) time.Time { return Midnight(year, month, day, zone) }
	tomorrow := at(year, month, day+1)

	switch name {
	case "today":
		return Window{at(year, month, day), tomorrow}, nil
	case "yesterday":
		return Window{at(year, month, day-1), at(year, month, day)}, nil
	case "week":
		return Window{at(year, month, monday), tomorrow}, nil
	case "last_week":
		return Window{at(year, month, monday-7), at(year, month, monday)}, nil
	case "month":
		return Window{at(year, month, 1), tomorrow}, nil
	case "last_month":
		return Window{at(year, month-1, 1), at(year, month, 1)}, nil
	case "year":
		return Window{at(year, 1, 1), tomorrow}, nil
	case "last_year":
		return Window{at(year-1, 1, 1), at(year, 1, 1)}, nil
	}

	match := countedRange.FindStringSubmatch(name)
	if match == nil {
		return Window{}, fmt.Errorf("%q is not a range: use today, yesterday, week, last_week, month, last_month, "+
			"year, last_year, all, or a count such as 30m, 24h, 7d or 12mo", name)
	}
	count, _ := strconv.Atoi(match[1])
	switch match[2] {
	case "m":
		return Window{now.Add(-time.Duration(count) * time.Minute), now}, nil
	case "h":
		return Window{now.Add(-time.Duration(count) * time.Hour), now}, nil
	case "d":
		return Window{at(year, month, day+1-count), tomorrow}, nil
	default:
		return Window{at(year, month+1-time.Month(count), 1), tomorrow}.Intersect(Always), nil
	}
}
