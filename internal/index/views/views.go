// Package views shows a project's events, sessions and usage as indexes.
package views

import (
	"context"
	"strings"

	"github.com/griddlehq/griddle/internal/index"
	"github.com/griddlehq/griddle/internal/index/mapping"
	"github.com/griddlehq/griddle/internal/project"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/source"
	"github.com/griddlehq/griddle/internal/sqlast"
	"github.com/griddlehq/griddle/internal/usage"
	"github.com/griddlehq/griddle/internal/visit"
)

// Events has a document for each event, bots' too.
func Events(visits *visit.Sources) index.View {
	return index.View{
		Name: "events",
		Fields: fieldsOf(
			strings.Fields("event distinct_id device_id session_id url page previous_page host screen browser os device viewport country region city language timezone"),
			index.ViewField{Name: "is_view", Class: mapping.Boolean, Field: visit.IsView},
			index.ViewField{Name: "is_bot", Class: mapping.Boolean, Field: query.Field{Name: "is_bot", Kind: query.Int}}),
		Other: func(name string) (index.ViewField, bool) {
			if name == "timestamp" {
				return timestamp, true
			}
			property, prefixed := strings.CutPrefix(name, "properties.")
			field, err := visit.EventField("property:" + property)
			return index.ViewField{Class: mapping.Keyword, Field: keyword(field.Name)}, prefixed && err == nil
		},
		Open: func(ctx context.Context, p project.Project) (source.Source, error) {
			events, err := visits.Open(ctx, p)
			if err != nil {
				return nil, err
			}
			return shown{events.In(visit.Scope{IncludeBots: true}), "events", visit.Events, source.NoJoin, sqlast.Name("id"), sqlast.Name("arrival"), visit.Named}, nil
		},
	}
}

// Sessions has a document for each session that the web tiles count, timed by its start.
func Sessions(visits *visit.Sources) index.View {
	const key = sqlast.Name("session_key")
	// A sort value must survive a client that reads numbers as floats.
	doc := sqlast.Call("bitShiftRight", key, sqlast.Int(11))
	return index.View{
		Name: "sessions",
		Fields: fieldsOf(
			strings.Fields("entry_page exit_page exit_click channel source referring_domain referring_url utm_source utm_medium utm_campaign utm_term utm_content"),
			index.ViewField{Name: "views", Class: mapping.Long, Field: visit.KeptViews},
			index.ViewField{Name: "duration_ms", Class: mapping.Long, Field: visit.DurationMillis},
			index.ViewField{Name: "bounced", Class: mapping.Boolean, Field: visit.Bounced}),
		Other: func(name string) (index.ViewField, bool) { return timestamp, name == "timestamp" || name == "start" },
		Open: func(ctx context.Context, p project.Project) (source.Source, error) {
			events, err := visits.Open(ctx, p)
			return shown{events, "sessions", visit.Sessions, source.NoJoin, sqlast.Call("toString", key), doc, visit.Named}, err
		},
	}
}

// Usage has a document for each record, whether it is an event or a gauge's sample.
func Usage(store *usage.Store) index.View {
	return index.View{
		Name: usage.SourceName,
		Fields: fieldsOf(
			strings.Fields("tenant metric resource country service method status client_type client_name device_name os_name sdk"),
			index.ViewField{Name: "value", Class: mapping.Long, Field: usage.Value}),
		Other: func(name string) (index.ViewField, bool) {
			if name == "time" || name == "timestamp" {
				return timestamp, true
			}
			dimension, prefixed := strings.CutPrefix(name, "dimensions.")
			field, err := usage.Field(dimension)
			return index.ViewField{Class: mapping.Keyword, Field: keyword(field.Name)}, prefixed && err == nil && !strings.HasPrefix(dimension, "_")
		},
		Open: func(ctx context.Context, p project.Project) (source.Source, error) {
			text := func(name string) query.Field { return query.Field{Name: name} }
			records, err := store.Open(ctx, p, "")
			return shown{records, usage.SourceName, "", source.Raw, sqlast.Name("id"), sqlast.Name("arrival"), text}, err
		},
	}
}
