package importer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/griddlehq/griddle/internal/ops/exporter"
	"github.com/griddlehq/griddle/internal/store/event"
)

// row is a record of JSON, CSV or Parquet while it is being interpreted: null
// markers go, and what a known producer means is put under the usual targets.
// The mapper then reads the fields that are left.
//
// A row also has a literal reading, which is the mapper's alone. Stored data has
// ids that were made from that, so the mapper's reading of a row must never
// change. What is new belongs here.
type row struct {
	*mapper
	fields  []field
	changed bool
	// counted says that the id is a number that the row's table gave it.
	counted bool
	// producer is the product that wrote the row, if that is known.
	producer string
	// These are as in record.
	isRequest, viaCDN bool
}

// read makes an event of a row. It reorders fields.
func (m *mapper) read(fields []field) (record, error) {
	m.postHog = m.postHog || fromPostHog(fields)
	r := row{mapper: m, fields: append(m.scratch[:0], fields...)}
	exported := r.isExported()
	if !exported {
		err := r.interpret()
		if m.scratch, m.kind = r.fields, cmp.Or(r.producer, m.kind); err != nil {
			return record{content: spell(fields), isRequest: r.isRequest}, err
		}
	}
	rec, err := m.record(r.fields)
	if err != nil {
		return record{}, err
	}
	if rec.isRequest, rec.viaCDN = r.isRequest, r.viaCDN; r.counted {
		rec.ID += "@" + strconv.FormatInt(rec.Timestamp.UnixMilli(), 10)
	}
	if !exported && m.dropAddresses(&rec) || r.changed {
		m.identify(&rec, fields)
	} else if rec.ID == "" {
		rec.content = rec.canonical()
	}
	return rec, nil
}

func (r *row) interpret() error {
	r.dropNulls()
	r.readGA4()
	if err := r.readSegment(); err != nil {
		return err
	}
	r.renameView()
	err := r.readRequest()
	r.qualifyCounter()
	return err
}

// qualifyCounter adds the time to an id that is a row's number, if the server is to name
// the visitor. It then compares no visitors, and another table counts from 1 as well.
func (r *row) qualifyCounter() {
	id := r.text(idField)
	if id != "" && strings.Trim(id, "0123456789") == "" && r.text(distinctIDField)+r.text(deviceProperty) == "" {
		r.counted, r.changed = true, true
	}
}

// identify says what an interpreted record's id is made from, and what it was if it was stored by its literal reading.
func (m *mapper) identify(rec *record, fields []field) {
	literal, err := m.record(fields)
	storable := err == nil && literal.Event != "" && (literal.DistinctID != "" || literal.text(addressProperty) != "")
	if storable && literal.ID == "" {
		literal.content = literal.canonical()
	}
	switch {
	case rec.ID != "":
	case rec.isRequest && rec.DistinctID == "":
		// As for a line of a log, no flag changes this id.
		rec.content = spell(fields)
	default:
		// The mark keeps these apart from rows that were spelled so, whose count is part of their ids.
		if rec.content = rec.canonical(); rec.content != literal.content {
			rec.content = "interpreted " + rec.content
		}
	}
	if storable && (literal.content != rec.content || literal.ID != rec.ID || literal.Event != rec.Event ||
		literal.DistinctID != rec.DistinctID || !literal.Timestamp.Equal(rec.Timestamp)) {
		rec.former = &literal
	}
}

// spell gives a row's values as they stand, whatever the order of its columns.
func spell(fields []field) string {
	members := make([]string, 0, len(fields))
	for _, f := range fields {
		if f.json = f.json.Compact(); f.value() != "" {
			members = append(members, f.folded+"="+f.value())
		}
	}
	slices.Sort(members)
	return strings.Join(members, "\x00")
}

// isNative reports whether the row is shaped like an event of the API.
func (r *row) isNative() bool {
	return !slices.ContainsFunc(r.fields, func(f field) bool { return !slices.Contains(exporter.Columns, f.name) })
}

// isExported reports whether griddle export wrote the row, which must then read back as it is.
func (r *row) isExported() bool {
	return r.isNative() && r.text(idField) != "" && r.text(sessionIDField) != "" && !isNull(r.text(sessionIDField))
}

// value is the field's text, or the JSON of an object or a list.
func (f field) value() string {
	text, _ := f.asText()
	return text
}

// chosen reports whether --map names the field, which is then left as it is.
func (f field) chosen() bool { return f.rank == 0 }

// named is the value of the field with a folded name.
func (r *row) named(folded string) string {
	for _, f := range r.fields {
		if f.folded == folded && !f.chosen() {
			return f.value()
		}
	}
	return ""
}

// winner is the place of the field that the mapper would give a target, or -1.
func (r *row) winner(target string) int {
	best := -1
	for i, f := range r.fields {
		if !f.known || f.target != target || best >= 0 && f.rank >= r.fields[best].rank {
			continue
		}
		if text, scalar := f.asText(); text != "" && (scalar || target == propertiesField) {
			best = i
		}
	}
	return best
}

func (r *row) text(target string) string {
	if at := r.winner(target); at >= 0 {
		return r.fields[at].value()
	}
	return ""
}

func (r *row) drop(unwanted func(field) bool) {
	before := len(r.fields)
	r.fields = slices.DeleteFunc(r.fields, unwanted)
	r.changed = r.changed || len(r.fields) < before
}

func (r *row) dropNamed(folded ...string) {
	r.drop(func(f field) bool { return !f.chosen() && slices.Contains(folded, f.folded) })
}

// set gives a target its value, before any column that --map does not name.
func (r *row) set(target, text string) {
	if text != "" {
		r.drop(func(f field) bool { return f.rank == 1 && f.target == target })
		r.add(target, usualNames[target] != "", event.Text(text))
	}
}

// fill gives a target a value if no column does.
func (r *row) fill(target, text string) {
	if r.winner(target) < 0 {
		r.set(target, text)
	}
}

// replace changes the value of the field that wins a target.
func (r *row) replace(target, text string) {
	if at := r.winner(target); at >= 0 && r.fields[at].value() != text {
		r.fields[at], r.changed = field{column: r.fields[at].column, json: event.Text(text)}, true
	}
}

func (r *row) add(target string, known bool, value event.Value) {
	r.fields, r.changed = append(r.fields, field{column: &column{name: target, target: target, known: known, rank: 1}, json: value}), true
}

// viewNames holds what other products call a view, folded.
var viewNames = map[string]string{
	"pageview": event.Pageview, "pageviewed": event.Pageview, "viewedpage": event.Pageview,
	"mpwebpageview": event.Pageview, "amplitudepageviewed": event.Pageview,
	"screenview": event.Screen, "screenviewed": event.Screen, "amplitudescreenviewed": event.Screen,
}

// renameView leaves a known product's events alone: beside its own views, such a name is the user's.
func (r *row) renameView() {
	if name, isView := viewNames[fold(r.text(eventField))]; isView && !r.postHog && r.producer == "" && !r.isNative() {
		r.replace(eventField, name)
	}
}
