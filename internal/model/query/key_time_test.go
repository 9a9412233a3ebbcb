package query_test

import (
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/testenv"
)

func TestTimeKeyEqualsTheCalendarsLabel(t *testing.T) {
	db, random := chtest.New(t), testenv.Random(t, 0)
	intervals := []calendar.Interval{
		calendar.Minute, calendar.Hour, calendar.Fixed(3 * time.Hour), calendar.Day, calendar.Week, calendar.Month,
		{Months: 3}, {Months: 12, Shift: 6 * 3_600_000}, {Millis: 86_400_000, Shift: -90_000},
	}
	for _, name := range []string{"UTC", "America/Santiago", "Asia/Kathmandu", "Australia/Lord_Howe", "America/St_Johns"} {
		zone, err := calendar.LoadZone(name)
		if err != nil {
			t.Fatal(err)
		}
		window := calendar.Window{From: time.Date(1902, 1, 1, 0, 0, 0, 0, time.UTC), To: time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)}
		var instants []int64
		for _, period := range calendar.Periods(zone, window)[1:] {
			instants = append(instants, period.Start-1, period.Start)
		}
		for range 300 {
			instants = append(instants, window.From.UnixMilli()+random.Int64N(window.Millis()))
		}

		const instant = sqlast.Name("instant")
		rows := sqlast.Select{Columns: []sqlast.Expr{sqlast.As(sqlast.Call("arrayJoin", sqlast.Bind(clickhouse.Ints(instants))), instant)}}
		for _, interval := range intervals {
			key := query.ByTime{Field: query.Time, Grid: calendar.Grid{Interval: interval, Zone: zone}}
			label := key.Expr(func(query.Field) sqlast.Expr { return instant }, window)
			_, err := db.Query(t.Context(), sqlast.Render(sqlast.Select{Columns: []sqlast.Expr{instant, label}, From: rows}), func(row clickhouse.Row) error {
				var at, got int64
				err := row.Scan(&at, &got)
				if want := key.Grid.Label(time.UnixMilli(at)); got != want && !t.Failed() {
					t.Errorf("%+v in %s at %s: got %d, want %d", interval, name, time.UnixMilli(at).UTC(), got, want)
				}
				return err
			})
			if err != nil {
				t.Fatal(err)
			}
		}
	}
}
