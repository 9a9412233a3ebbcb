package event

import (
	"time"

	"github.com/tidwall/gjson"
)

// Check gives the reason, if there is one, why Store.Write would reject the event at time now.
func (in Input) Check(now time.Time) error { return in.validate(now) }

// AsStored is a valid event with what is derived from it alone, and without its address.
func (in Input) AsStored(now time.Time) Input {
	var r row
	(&enricher{now: now, agents: newAgents(), zones: newZones()}).enrich(&in, &r)
	rest, _ := propertiesOf(gjson.Parse(r.properties)) // It was just written as an object.
	in.Timestamp, in.Properties = time.UnixMilli(r.millis), nil
	for c := range propertyColumnCount {
		if name := columns[c].property; r.text[c] != "" && rest.Get(name) == "" {
			in.Properties.SetText(name, r.text[c])
		}
	}
	in.Properties = append(in.Properties, rest...)
	return in
}
