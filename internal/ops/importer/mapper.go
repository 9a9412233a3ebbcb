package importer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/griddlehq/griddle/internal/store/event"
)

// field is one named value of a row: JSON, or else the text of a CSV cell.
type field struct {
	*column
	json event.Value
	text string
}

// mapper makes events of rows, the same way for JSON, CSV and Parquet.
type mapper struct {
	opts    *Options
	typer   cellTyper
	columns map[string]*column
	postHog bool
	// tabular rows must have a time: an empty cell is a gap, and does not mean now.
	tabular bool
	// kind is the producer that the rows were recognised to be of.
	kind string

	scratch []field
	request request
}

func (m *mapper) describe(format Format) File {
	if m.postHog {
		return File{Format: format, Layout: "PostHog"}
	}
	return File{Format: format, Layout: m.kind}
}

func newMapper(opts *Options) *mapper {
	return &mapper{opts: opts, typer: cellTyper{decimal: opts.Decimal}, columns: map[string]*column{}, postHog: opts.Format == PostHog}
}

// record is the literal reading of a row. It reorders fields.
func (m *mapper) record(fields []field) (record, error) {
	slices.SortStableFunc(fields, func(a, b field) int { return cmp.Or(a.rank-b.rank, strings.Compare(a.name, b.name)) })

	var rec record
	texts := make(map[string]string, 8) // by target
	for _, f := range fields {
		if f.target == dropped || m.postHog && f.postHog >= bookkeeping || f.json == "null" {
			continue
		}
		if err := m.place(f, &rec, texts); err != nil {
			return record{}, inColumn(f.name, err)
		}
		if len(rec.Properties) > event.MaxProperties {
			return record{}, badRecord{fmt.Errorf("the event has over %d properties", event.MaxProperties)}
		}
	}
	rec.ID, rec.Event, rec.SessionID = texts[idField], texts[eventField], texts[sessionIDField]
	rec.DistinctID = cmp.Or(texts[distinctIDField], texts[deviceProperty])
	if err := m.setTime(&rec, texts); err != nil {
		return record{}, inColumn(timestampField, err)
	}
	m.setProperties(&rec, texts)
	if rec.Event == "" && texts[urlProperty] != "" {
		rec.Event = event.Pageview
	}
	return rec, nil
}

// place puts a value into texts if it wins a known target, else among the properties.
func (m *mapper) place(f field, rec *record, texts map[string]string) (err error) {
	name := f.target
	if f.known {
		text, scalar := f.asText()
		_, taken := texts[f.target]
		switch {
		case text == "", f.target == propertiesField && text == "null":
			return nil
		case f.target == propertiesField:
			return mergeProperties(rec, text)
		case !scalar && f.name == f.target && isField(f.target):
			return fmt.Errorf("want text or a number, not %s", quote(text))
		case scalar && !taken && (f.target != countryProperty || len(text) == 2):
			texts[f.target] = text
			return nil
		case f.target == addressProperty:
			return nil // under another name the server would store it
		}
		name = f.name
	}
	value := f.json
	if value == "" {
		if value, err = m.typer.value(f.text); err != nil {
			return err
		}
	}
	if rec.Properties.Get(name) == "" {
		rec.Properties = append(rec.Properties, event.Property{Name: name, Value: value})
	}
	return nil
}

func (f field) asText() (text string, scalar bool) {
	if f.json == "" {
		return f.text, true
	}
	return f.json.Text(), f.json[0] != '{' && f.json[0] != '['
}

// mergeProperties adds the members of a JSON object, which win over columns.
func mergeProperties(rec *record, object string) error {
	members, err := decodeObject(object)
	if err != nil {
		return err
	}
	for _, p := range rec.Properties {
		if members.Get(p.Name) == "" {
			members = append(members, p)
		}
	}
	rec.Properties = members
	return nil
}

var timeOfDay = regexp.MustCompile(`^\d{1,2}:\d\d`)

func (m *mapper) setTime(rec *record, texts map[string]string) (err error) {
	stamp, date := texts[timestampField], texts[dateField]
	switch {
	case stamp == "":
		stamp = date
	case date != "" && timeOfDay.MatchString(stamp):
		stamp = date + " " + stamp
	case date != "":
		rec.setDefault(dateField, date)
	}
	if stamp == "" && m.tabular {
		return errors.New("the cell is empty")
	} else if stamp == "" {
		return nil
	}
	c := clock{zone: m.opts.Timezone, order: m.opts.DateOrder}
	if c.zone == nil && m.postHog {
		c.zone = time.UTC
	}
	rec.Timestamp, err = c.parse(strings.TrimSpace(stamp))
	return err
}

func (m *mapper) setProperties(rec *record, texts map[string]string) {
	// As a URL, a path gives up its query and the campaign in it.
	if path := texts[pathProperty]; texts[urlProperty] == "" && rec.text(urlProperty) == "" && path != "" {
		texts[urlProperty] = path
		delete(texts, pathProperty)
	}
	for _, target := range slices.Sorted(maps.Keys(texts)) {
		text := texts[target]
		if target == urlProperty {
			text = absoluteURL(cmp.Or(texts[hostProperty], m.opts.Host), text)
		}
		if !isField(target) {
			rec.setDefault(target, text)
		}
	}
}

// inColumn rejects the row, unless an option is missing, which stops the import.
func inColumn(name string, err error) error {
	err = fmt.Errorf("%s: %w", strings.Trim(quote(name), `"`), err)
	if errors.Is(err, errAmbiguous) {
		return err
	}
	return badRecord{err}
}
