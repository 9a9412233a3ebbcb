package lookup

import (
	"cmp"
	"iter"
	"math"
	"sort"
	"time"

	"github.com/griddlehq/griddle/internal/calendar"
	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/ladder"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/sqlast"
	"github.com/griddlehq/griddle/internal/visit"
)

const (
	defaultLimit = 100

	// A page is looked for in a stretch of few events, and then in ever longer ones.
	firstStretchEvents = 16 << 10
	stretchGrowth      = 8
	mostStretchEvents  = 8 << 20
)

// ListRequest asks for a page of events, or of sessions by their start.
type ListRequest struct {
	Request
	Order  string `json:"order,omitempty" enum:"desc,asc" doc:"By time. The default is desc."`
	Limit  int    `json:"limit,omitempty" minimum:"1" maximum:"1000" doc:"The default is 100."`
	Cursor string `json:"cursor,omitempty" doc:"The last page's next_cursor. Send the rest of the request as it was."`
}

// Page is the reply to a ListRequest.
type Page[Row any] struct {
	Data       []Row       `json:"data" nullable:"false"`
	NextCursor *string     `json:"next_cursor" doc:"Null on the last page."`
	Meta       ladder.Meta `json:"meta"`
}

// place is a row's in its list: its time, and a number that no other row of that time has.
type place struct {
	Millis int64
	Tie    uint64
}

// cursor is the place of a page's last row, and what the first page settled: the
// state of the data, and the window, which "today" would otherwise move.
type cursor struct {
	Last     place
	Pin      uint64
	From, To int64
}

// pager puts rows in order, and leaves out those of earlier pages.
type pager struct {
	descending bool
	// last is nil on the first page.
	last *place
}

func (p pager) narrow(rows sqlast.Select, millis, tie sqlast.Expr, limit int) sqlast.Select {
	rows.OrderBy = []sqlast.Ordering{{By: millis, Descending: p.descending}, {By: tie, Descending: p.descending}}
	rows.Limit = sqlast.Bind(clickhouse.Int(int64(limit)))
	if p.last != nil {
		beyond := sqlast.Greater
		if p.descending {
			beyond = sqlast.Less
		}
		last := sqlast.Call("tuple", sqlast.Bind(clickhouse.Int(p.last.Millis)), sqlast.Bind(clickhouse.Uint(p.last.Tie)))
		rows.Where = sqlast.And(rows.Where, sqlast.Op(sqlast.Call("tuple", millis, tie), beyond, last))
	}
	return rows
}

// rest is the part of a window that can hold rows of this page and later ones.
func (p pager) rest(window calendar.Window) calendar.Window {
	switch {
	case p.last == nil:
		return window
	case p.descending:
		return window.Intersect(calendar.Window{From: window.From, To: time.UnixMilli(p.last.Millis).Add(time.Millisecond)})
	default:
		return window.Intersect(calendar.Window{From: time.UnixMilli(p.last.Millis), To: window.To})
	}
}

// stretches cuts a window at whole hours, in the order of the list.
func (p pager) stretches(src *visit.Source, window calendar.Window) iter.Seq[calendar.Window] {
	return func(yield func(calendar.Window) bool) {
		for events := uint64(firstStretchEvents); src.Rows(window) > 0; events = min(events*stretchGrowth, mostStretchEvents) {
			whole := window.TouchedHours()
			cut := func(hours int) (stretch, rest calendar.Window) {
				length := time.Duration(hours) * time.Hour
				if p.descending {
					at := whole.To.Add(-length)
					return calendar.Window{From: at, To: window.To}, calendar.Window{From: window.From, To: at}
				}
				at := whole.From.Add(length)
				return calendar.Window{From: window.From, To: at}, calendar.Window{From: at, To: window.To}
			}
			stretch, rest := cut(1 + sort.Search(int(whole.Millis()/calendar.Hour.Millis)-1, func(i int) bool {
				stretch, _ := cut(i + 1)
				return src.Rows(stretch) >= events
			}))
			if !yield(stretch.Intersect(window)) {
				return
			}
			window = rest
		}
	}
}

// list fills a page from one stretch after another.
func list[Row interface{ place() place }](
	picked *selection, request ListRequest, read func(visit.Listing, calendar.Window, pager, int) ([]Row, error),
) (Page[Row], error) {
	p, pin, limit := pager{descending: request.Order != "asc"}, uint64(math.MaxUint64), cmp.Or(request.Limit, defaultLimit)
	if request.Cursor != "" {
		given, err := query.ParseCursor[cursor](request.Cursor)
		if err != nil {
			return Page[Row]{}, err
		}
		if picked.window = (calendar.Window{From: time.UnixMilli(given.From), To: time.UnixMilli(given.To)}); picked.window.Empty() || !calendar.Always.Contains(picked.window) {
			return Page[Row]{}, query.ErrCursor
		}
		p.last, pin = &given.Last, given.Pin
	}
	listing, page := picked.source.Listing(pin), Page[Row]{Data: []Row{}}
	for stretch := range p.stretches(picked.source, p.rest(picked.window.Intersect(picked.seen))) {
		rows, err := read(listing, stretch, p, limit+1-len(page.Data))
		if err != nil {
			return Page[Row]{}, err
		}
		if page.Data = append(page.Data, rows...); len(page.Data) > limit {
			window := picked.window.Intersect(calendar.Always)
			page.Data = page.Data[:limit]
			page.NextCursor = new(query.Cursor(cursor{page.Data[limit-1].place(), listing.Pin(), window.From.UnixMilli(), window.To.UnixMilli()}))
			break
		}
	}
	page.Meta = picked.meta()
	return page, nil
}
