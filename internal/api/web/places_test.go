package web_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

func testPlacesOfOneName(t *testing.T, p *apptest.Project) {
	var views []object
	visit := func(after time.Duration, visitors int, country, region, city string) {
		for range visitors {
			place := object{"$geoip_country_code": country, "$geoip_subdivision_1_name": region, "$geoip_city_name": city}
			views = append(views, at(after, fmt.Sprint("v", len(views)), "$pageview", "/", place))
		}
	}
	visit(0, 4, "GB", "England", "London")
	visit(0, 3, "US", "Ohio", "London")
	visit(0, 2, "US", "Kentucky", "London")
	visit(0, 1, "PK", "Punjab", "Lahore")
	visit(0, 1, "IN", "Punjab", "")
	visit(-day, 5, "CA", "Ontario", "London")
	visit(-day, 1, "GB", "England", "London")
	visit(-day, 2, "US", "Ohio", "London")
	visit(-day, 3, "PK", "Punjab", "Lahore")
	store(p, views...)

	for _, how := range []object{{}, {"tier": "precompute", "warm": true}, {"tier": "precompute", "warm": true, "uniques": "sketch"}, {"tier": "no_join"}, {"tier": "full_join"}} {
		expect(t, p, "breakdown", with(how, object{"by": "city", "limit": 2, "compare": "previous"}), `{
			"data":[{"value":"London","country":"GB","region":"England","visitors":4},{"value":"London","country":"US","region":"Ohio","visitors":3}],
			"previous":[{"value":"London","country":"GB","region":"England","visitors":1},{"value":"London","country":"US","region":"Ohio","visitors":2}],
			"total":{"views":11},"others":{"views":4}}`)
		expect(t, p, "breakdown", with(how, object{"by": "region", "compare": "previous", "filters": []any{spec("region", "is", "Punjab")}}), `{
			"data":[{"value":"Punjab","country":"IN","views":1},{"value":"Punjab","country":"PK","views":1}],
			"previous":[{"country":"IN","views":0},{"country":"PK","views":3}]}`)
	}
	expect(t, p, "breakdown", object{"by": "city", "tier": "session_set", "filters": []any{spec("channel", "is", "Direct"), spec("country", "is", "US")}},
		`{"data":[{"value":"London","region":"Ohio","views":3},{"value":"London","region":"Kentucky","views":2}]}`)
	expect(t, p, "overview", object{"filters": []any{spec("city", "is", "London")}}, `{"data":{"views":9}}`)
}
