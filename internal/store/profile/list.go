package profile

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/paging"
)

const defaultLimit = 50

// ListRequest asks for a page of persons, in the byte order of their ids.
type ListRequest struct {
	Search     string   `query:"search" maxLength:"1024" doc:"Part of an id, name or e-mail address in any case, or a whole alias."`
	Properties []string `query:"property,explode" maxItems:"100" doc:"NAME:VALUE. All must hold."`
	Limit      int      `query:"limit" minimum:"1" maximum:"1000" default:"50"`
	Cursor     string   `query:"cursor" doc:"The last page's next_cursor. Send the rest of the request as it was."`
}

// Page is the reply to a ListRequest.
type Page struct {
	Data       []Profile `json:"data" nullable:"false"`
	NextCursor *string   `json:"next_cursor" doc:"Null on the last page."`
	Meta       Cost      `json:"meta"`
}

// List pages by id, which no update changes. Whoever matches from the first page
// to the last is therefore listed exactly once, whatever is written meanwhile.
func (s *Store) List(ctx context.Context, projectID uint64, request ListRequest) (Page, error) {
	started, r := time.Now(), s.reader(projectID, "list")
	wanted, err := parseCriteria(request)
	if err != nil {
		return Page{}, err
	}
	pager, err := paging.New[string](cmp.Or(request.Limit, defaultLimit), request.Cursor)
	if err != nil {
		return Page{}, err
	}
	persons, err := r.find(ctx, wanted, pager.After, pager.Fetch())
	if err != nil {
		return Page{}, err
	}
	var page Page
	persons, page.NextCursor = paging.Cut(pager, persons, func(last *record) string { return last.id })
	page.Data, err = r.describe(ctx, persons)
	page.Meta = r.cost
	page.Meta.ElapsedMS = float64(time.Since(started).Microseconds()) / 1000
	return page, err
}

// find gives the first count persons after an id who meet the criteria. It takes
// more candidates each round, for where most of them matched only in the past.
func (r *reader) find(ctx context.Context, wanted criteria, after string, count int) ([]*record, error) {
	var found []*record
	for rows := 4 * count; len(found) < count; rows = min(8*rows, idsPerStatement) {
		candidates, err := r.ids(ctx, "candidates", r.candidates(wanted, after, rows))
		if err != nil || len(candidates) == 0 {
			return found, err
		}
		current, err := r.ids(ctx, "latest", r.stillMatching(wanted, candidates))
		if err != nil {
			return nil, err
		}
		for some := range slices.Chunk(current, count) {
			loaded, err := r.load(ctx, some)
			if err != nil {
				return nil, err
			}
			for _, id := range some {
				if wanted.metBy(loaded[id]) {
					found = append(found, loaded[id])
				}
			}
			if len(found) >= count {
				return found[:count], nil
			}
		}
		if len(candidates) < rows {
			break
		}
		after = candidates[len(candidates)-1]
	}
	return found, nil
}

const (
	profilesTable = sqlast.Name("profiles")
	idColumn      = sqlast.Name("id")
	versionColumn = sqlast.Name("version")
)

func owned(projectID uint64) sqlast.Expr {
	return sqlast.Op(sqlast.Name("project_id"), sqlast.Equal, sqlast.Bind(clickhouse.Uint(projectID)))
}

// candidates is the id of each version that matches. It reads in the table's order, and stops at the limit.
func (r *reader) candidates(wanted criteria, after string, rows int) sqlast.Select {
	return sqlast.Select{
		Columns: []sqlast.Expr{idColumn},
		From:    profilesTable,
		Where:   sqlast.And(owned(r.projectID), sqlast.Op(idColumn, sqlast.Greater, sqlast.Bind(clickhouse.String(after))), wanted.condition()),
		OrderBy: []sqlast.Ordering{{By: idColumn}},
		Limit:   sqlast.Bind(clickhouse.Int(int64(rows))),
	}
}

// stillMatching is the candidates whose latest version matches.
func (r *reader) stillMatching(wanted criteria, candidates []string) sqlast.Select {
	ids := sqlast.Select{Columns: []sqlast.Expr{sqlast.Call("arrayJoin", sqlast.Bind(clickhouse.Strings(candidates)))}}
	return sqlast.Select{
		Columns: []sqlast.Expr{idColumn},
		From:    profilesTable,
		Where:   sqlast.And(owned(r.projectID), sqlast.Op(idColumn, sqlast.In, sqlast.Subquery(ids))),
		GroupBy: []sqlast.Expr{idColumn},
		Having:  sqlast.Fold("argMax", wanted.condition(), versionColumn),
		OrderBy: []sqlast.Ordering{{By: idColumn}},
	}
}

func (r *reader) ids(ctx context.Context, step string, selection sqlast.Select) (ids []string, err error) {
	err = r.query(ctx, step, sqlast.Render(selection), func(row clickhouse.Row) error {
		ids = append(ids, "")
		return row.Scan(&ids[len(ids)-1])
	})
	return ids, err
}
