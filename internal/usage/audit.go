package usage

import (
	"cmp"
	"context"
	"time"

	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/paging"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/sqlast"
)

// maxPage is how many records one page may have.
const maxPage = 10_000

// RecordsRequest asks for a page of records, in order of time and then of arrival.
type RecordsRequest struct {
	Request
	Limit  int    `json:"limit,omitempty" doc:"The default is 100."`
	Cursor string `json:"cursor,omitempty" doc:"The last page's next_cursor. Send the rest of the request as it was."`
}

// Stored is a record as it is held.
type Stored struct {
	Record
	ReceivedAt time.Time `json:"received_at"`
}

// Page is the reply to a RecordsRequest.
type Page struct {
	Data       []Stored `json:"data" nullable:"false"`
	NextCursor *string  `json:"next_cursor" doc:"Null on the last page."`
	Meta       PageMeta `json:"meta"`
}

// PageMeta is the same on every page of one listing.
type PageMeta struct {
	AsOf time.Time `json:"as_of" doc:"The pages hold the records that were received before this."`
}

// cursor is the last record of a page, and the pin of the first page, so that all pages are of one state.
type cursor struct {
	Millis       int64
	Arrival, Pin uint64
}

// Records answers a RecordsRequest.
func (m *Meter) Records(ctx context.Context, request RecordsRequest) (Page, error) {
	picked, err := m.selection(ctx, "records", request.Request)
	if err != nil {
		return Page{}, err
	}
	limit := cmp.Or(request.Limit, defaultLimit)
	if limit < 1 || limit > maxPage {
		return Page{}, query.Invalidf("limit", "takes 1 to %d, not %d", maxPage, limit)
	}
	filter, src := picked.filter, picked.source
	if len(picked.metrics) > 0 {
		filter = picked.of(picked.metrics)
	}
	pin, where := src.pin(), sqlast.And(src.owned(), src.arrived(), filter.Condition(recordRow))
	pager, err := paging.New[cursor](limit, request.Cursor)
	if err != nil {
		return Page{}, err
	}
	if last := pager.After; pager.Resumed {
		at := time.UnixMilli(min(max(last.Millis, picked.window.From.UnixMilli()-1), picked.window.To.UnixMilli()))
		later := sqlast.Or(sqlast.Op(table.Time, sqlast.Greater, sqlast.Bind(clickhouse.Time(at))), sqlast.Not(arrivedBefore(last.Arrival+1)))
		pin, where = min(pin, last.Pin), sqlast.And(where, arrivedBefore(last.Pin), later)
		if at.After(picked.window.From) {
			picked.window.From = at
		}
	}

	page := Page{Meta: PageMeta{AsOf: time.UnixMicro(int64(pin)).UTC()}}
	if page.Data, err = src.store.readRecords(ctx, sqlast.And(where, table.Within(picked.window)), pager.Fetch()); err != nil {
		return Page{}, err
	}
	page.Data, page.NextCursor = paging.Cut(pager, page.Data, func(last Stored) cursor {
		return cursor{last.Time.UnixMilli(), uint64(last.ReceivedAt.UnixMicro()), pin}
	})
	return page, nil
}

func (s *Store) readRecords(ctx context.Context, where sqlast.Expr, limit int) ([]Stored, error) {
	inColumns := make([]sqlast.Expr, len(columnDimensions))
	for i, name := range columnDimensions {
		inColumns[i] = sqlast.Name(name)
	}
	statement := sqlast.Select{
		Columns: []sqlast.Expr{
			sqlast.Name("id"), tenantColumn, metricColumn, isGaugeColumn, valueColumn, table.Time, recordRow(Resource), endedColumn, arrivalColumn,
			sqlast.Cast(dimensionsColumn, "Map(String, String)"), sqlast.Cast(sqlast.Call("array", inColumns...), "Array(String)"),
		},
		From: table.Name, Where: where, Limit: sqlast.Bind(clickhouse.Int(int64(limit))),
		OrderBy: []sqlast.Ordering{{By: table.Hour}, {By: table.Time}, {By: arrivalColumn}},
	}
	records := []Stored{}
	err := s.query(ctx, "records", statement, func(result clickhouse.Row) error {
		var (
			r       Stored
			isGauge bool
			arrival uint64
			values  []string
		)
		if err := result.Scan(&r.ID, &r.Tenant, &r.Metric, &isGauge, &r.Value, &r.Time, &r.Resource, &r.Ended, &arrival, &r.Dimensions, &values); err != nil {
			return err
		}
		r.Type, r.ReceivedAt = typeOf(isGauge), time.UnixMicro(int64(arrival)).UTC()
		for i, value := range values {
			if value != "" {
				r.Dimensions[columnDimensions[i]] = value
			}
		}
		records = append(records, r)
		return nil
	})
	return records, err
}
