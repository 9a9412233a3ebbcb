package visit

import (
	"strings"

	"github.com/griddlehq/griddle/internal/catalog"
	"github.com/griddlehq/griddle/internal/query"
)

// EventTable is the events of any name, each with the fields of its session.
func (s *Source) EventTable() *catalog.Table {
	table := s.table(Events, Visitor)
	table.Fields = append(table.Fields, catalog.Plain(EventName), catalog.Field{Name: IsView.Name, Type: catalog.Boolean, Field: IsView},
		catalog.Plain(text("distinct_id")), catalog.Field{Name: "session", Type: catalog.ID, Field: query.Field{Name: string(sessionKey), Kind: query.Hash}})
	table.Fields = append(table.Fields, texts(eventFields)...)
	table.Fields = append(table.Fields, texts(sessionFields)...)
	for _, field := range []query.Field{URL, ExternalURL, LCP, FCP, INP} {
		table.Fields = append(table.Fields, catalog.Plain(field))
	}
	table.Families = []catalog.Family{{Pattern: propertyPrefix + "NAME", Find: func(name string) (catalog.Field, bool) {
		property, found := strings.CutPrefix(name, propertyPrefix)
		return catalog.Plain(text(name)), found && property != ""
	}}}
	return table
}

// SessionTable is the sessions, timed by their start. Where they were and on
// what device is that of their first view.
func (s *Source) SessionTable() *catalog.Table {
	table := s.table(Sessions, SessionVisitor)
	table.Fields = append(table.Fields, texts(sessionFields)...)
	for _, name := range entryFields {
		table.Fields = append(table.Fields, catalog.Field{Name: name, Type: catalog.String, Field: text(entryPrefix + name)})
	}
	table.Fields = append(table.Fields, catalog.Plain(DurationMillis),
		catalog.Field{Name: "views", Type: catalog.Integer, Field: AllViews},
		catalog.Field{Name: Bounced.Name, Type: catalog.Boolean, Field: Bounced})
	return table
}

func (s *Source) table(grain query.Grain, visitor query.Field) *catalog.Table {
	return &catalog.Table{
		Source: s, WithBots: s.In(Scope{IncludeBots: true}), Kind: catalog.Builtin, Grain: grain,
		Fields: []catalog.Field{{Name: "time", Type: catalog.Time, Field: query.Time}, {Name: Visitor.Name, Type: catalog.ID, Field: visitor}},
	}
}

func texts(names []string) []catalog.Field {
	fields := make([]catalog.Field, len(names))
	for i, name := range names {
		fields[i] = catalog.Plain(text(name))
	}
	return fields
}
