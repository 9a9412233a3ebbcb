package web

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/engine/ladder"
	"github.com/griddlehq/griddle/internal/model/query"
)

// Compare is the period to answer for as well: a named one, or else From and To.
type Compare struct {
	Name string `json:"-"`
	From string `json:"from"`
	To   string `json:"to"`
}

// MarshalJSON implements json.Marshaler.
func (c Compare) MarshalJSON() ([]byte, error) {
	type bounds Compare
	if c.Name != "" {
		return json.Marshal(c.Name)
	}
	return json.Marshal(bounds(c))
}

// UnmarshalJSON implements json.Unmarshaler.
func (c *Compare) UnmarshalJSON(data []byte) error {
	type bounds Compare
	if data[0] == '"' {
		return json.Unmarshal(data, &c.Name)
	}
	decoder := json.NewDecoder(strings.NewReader(string(data)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode((*bounds)(c)); err != nil {
		return errors.New(`compare takes "previous", "year", or an object of from and to`)
	}
	return nil
}

func (t *tile) comparison(compare Compare, rangeName string) (calendar.Comparison, error) {
	switch now, zone := t.source.AsOf(), t.options.Zone; compare.Name {
	case "":
		window, err := ladder.ParseWindow("compare.", compare.From, compare.To, zone)
		return calendar.Chosen(t.window, window, zone), err
	case "previous":
		return calendar.Previous(t.window, rangeName, now, zone), nil
	case "year":
		return calendar.YearBefore(t.window, now, zone), nil
	default:
		return calendar.Comparison{}, query.Invalidf("compare", `%q is not "previous", "year", or an object of from and to`, compare.Name)
	}
}
