package attach

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/calendar"
	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/fields"
	"github.com/griddlehq/griddle/internal/project"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/source"
	"github.com/griddlehq/griddle/internal/sqlast"
)

// Status describes an attached table as it is now.
type Status struct {
	Name       string    `json:"name"`
	Table      string    `json:"table"`
	Time       string    `json:"time"`
	Tenant     string    `json:"tenant,omitempty"`
	AttachedAt time.Time `json:"attached_at"`
	Failure    string    `json:"failure,omitempty" doc:"Why the table cannot be read, if it cannot."`

	Engine      string        `json:"engine,omitempty"`
	Rows        *uint64       `json:"rows,omitempty" doc:"With every version of a row. Absent where the engine cannot say."`
	Declines    source.Reason `json:"declines,omitempty" doc:"Why precompute serves only requests with max_staleness, if that is so."`
	Fields      []Column      `json:"fields,omitempty"`
	Unsupported []Column      `json:"unsupported,omitempty" doc:"The columns that cannot be fields."`
	Projections []string      `json:"projections,omitempty" doc:"Those that the rollup tier can use."`
}

// Column is a name and a type.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

func (a Attachment) status() Status {
	return Status{Name: a.Name, Table: a.Database + "." + a.Table, Time: a.Time, Tenant: a.Tenant, AttachedAt: a.At}
}

func (s *Source) status() Status {
	t, status := s.table, s.table.attachment.status()
	status.Engine, status.Declines, status.Unsupported = t.engine, s.state.opaque, t.unsupported
	if s.state.opaque == "" {
		status.Rows = new(s.Rows(calendar.Always))
		if t.versionsMove() {
			status.Declines = source.VersionsMove
		}
	}
	for _, name := range t.listed {
		status.Fields = append(status.Fields, Column{name, string(t.fields[name].Type)})
	}
	for _, container := range t.containers {
		status.Fields = append(status.Fields, Column{container.name + ".KEY", container.declared})
	}
	for _, p := range t.projections {
		status.Projections = append(status.Projections, p.name)
	}
	return status
}

// List describes a project's attached tables, those that cannot be read too.
func (s *Store) List(ctx context.Context, p project.Project) ([]Status, error) {
	attachments, err := s.registry.list(ctx, p.ID)
	if err != nil {
		return nil, err
	}
	statuses := make([]Status, len(attachments))
	for i, attachment := range attachments {
		src, err := s.follow(ctx, p, attachment, need{})
		switch invalid, refused := errors.AsType[*query.Invalid](err); {
		case refused:
			statuses[i] = attachment.status()
			statuses[i].Failure = invalid.Reason
		case err != nil:
			return nil, err
		default:
			statuses[i] = src.status()
		}
	}
	return statuses, nil
}

const (
	sampledRows     = 10_000
	maxSampledPaths = 1000
)

var numberType = regexp.MustCompile(`^(U?Int|Float)\d+$`)

// samplePaths finds the paths that the JSON columns hold without declaring them, and which of them are numbers.
func (t *table) samplePaths(ctx context.Context, db clickhouse.DB) (map[string]fields.Type, error) {
	paths := map[string]fields.Type{}
	for _, container := range t.containers {
		if typeName, _, _ := bare(container.declared); typeName != "JSON" {
			continue
		}
		documents, found := sqlast.Name(container.name), sqlast.Name("_found")
		sample := sqlast.Select{Columns: []sqlast.Expr{documents}, From: t.name(), Limit: sqlast.Int(sampledRows)}
		typed := sqlast.Select{Columns: []sqlast.Expr{sqlast.As(sqlast.Call("arrayJoin", sqlast.Fold("distinctJSONPathsAndTypes", documents)), found)}, From: sample}
		statement := sqlast.Render(sqlast.Select{
			Columns: []sqlast.Expr{sqlast.Element(found, 1), sqlast.Element(found, 2)}, From: typed, Limit: sqlast.Int(maxSampledPaths),
		})
		statement.Tag = "attach/describe"
		_, err := db.Query(ctx, statement, func(row clickhouse.Row) error {
			var path string
			var types []string
			err := row.Scan(&path, &types)
			paths[container.name+"."+path] = fields.Float
			if slices.ContainsFunc(types, func(name string) bool { return !numberType.MatchString(name) }) {
				paths[container.name+"."+path] = fields.String
			}
			return err
		})
		if err != nil {
			return nil, t.worded(err)
		}
	}
	return paths, nil
}
