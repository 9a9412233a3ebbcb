package posthog

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	// transitTime is the gap that is put down to the network and not to a wrong
	// clock. Correcting for it would shuffle events that came in different batches.
	transitTime = 2 * time.Second
	// furthestAhead is where PostHog stops believing a timestamp.
	furthestAhead = 23 * time.Hour
)

// clock turns a sender's times into the server's.
type clock struct {
	now time.Time
	// skew is how far the sender's clock runs ahead.
	skew time.Duration
}

// newClock takes the sender's time of sending, as a date or in Unix milliseconds.
// Without one that can be read, the sender's clock is believed.
func newClock(now time.Time, sentAt string) clock {
	sent, known := parseTime(sentAt)
	if millis, err := strconv.ParseInt(sentAt, 10, 64); err == nil {
		sent, known = time.UnixMilli(millis), true
	}
	if skew := sent.Sub(now); known && sent.Year() > 1 && skew.Abs() > transitTime {
		return clock{now: now, skew: skew}
	}
	return clock{now: now}
}

// timeOf is when an event happened, from its age in milliseconds or else its timestamp.
func (c clock) timeOf(offset, timestamp gjson.Result, correct bool) (time.Time, error) {
	at := c.now
	switch {
	case offset.Type == gjson.Number:
		at = time.UnixMilli(c.now.UnixMilli() - offset.Int())
	case timestamp.String() != "":
		var known bool
		if at, known = parseTime(timestamp.Str); !known {
			return at, fmt.Errorf("timestamp must be ISO 8601, such as 2026-03-01T10:00:00Z, not %.64s", timestamp.Raw)
		}
		if correct {
			at = at.Add(-c.skew)
		}
	}
	if at.Sub(c.now) > furthestAhead {
		return c.now, nil
	}
	return at, nil
}

// timeLayouts are the spellings of ISO 8601 that the SDKs' languages print. No zone means UTC.
var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05", time.DateOnly}

func parseTime(text string) (time.Time, bool) {
	text = strings.Replace(text, " ", "T", 1)
	for _, layout := range timeLayouts {
		if parsed, err := time.Parse(layout, text); err == nil {
			return parsed, true
		}
	}
	return time.Time{}, false
}
