package metering_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/api/metering"
	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/store/usage"
	"github.com/griddlehq/griddle/internal/testenv"
)

// The data spans a month's end, and a change of the clocks in Berlin, Santiago,
// Chatham and Lord Howe, where it is by half an hour.
var (
	modelStart = march(28, 0)
	modelZones = []string{"UTC", "Europe/Berlin", "America/Santiago", "Asia/Kolkata", "Asia/Kathmandu", "Pacific/Chatham", "Australia/Lord_Howe"}
	intervals  = map[string]calendar.Interval{
		"30m": calendar.Fixed(30 * time.Minute), "hour": calendar.Hour, "day": calendar.Day, "week": calendar.Week, "month": calendar.Month,
	}
)

type dice struct{ *rand.Rand }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// instant is often on a boundary, or a millisecond from one.
func (d dice) instant() time.Time {
	at := modelStart.Add(time.Duration(d.Int64N(int64(11 * 24 * time.Hour))))
	return at.Truncate(pick(d, time.Millisecond, 15*time.Minute, time.Hour, 24*time.Hour)).Add(pick(d, -time.Millisecond, 0, 0, time.Millisecond))
}

func (d dice) record(n int) usage.Record {
	r := usage.Record{
		ID: fmt.Sprint(n), Tenant: pick(d, "acme", "acme", "o'zeta"), Metric: pick(d, "calls", "calls", "calls", "bytes", "bytes", "disk"),
		Value: d.Int64N(9) - 2, Time: d.instant(), Resource: pick(d, "", "a", "b"),
		Dimensions: map[string]string{"country": pick(d, "DE", "IN", "US", ""), "team": pick(d, "red", "blue", "")},
	}
	if d.IntN(40) == 0 {
		r.Value += 1 << 53
	}
	if r.Metric == "disk" {
		r.Type, r.Ended = usage.Gauge, d.IntN(5) == 0
	}
	return r
}

func (d dice) request() metering.QueryRequest {
	var r metering.QueryRequest
	from, to := d.instant(), d.instant()
	if !from.Before(to) {
		to = from.Add(pick(d, time.Millisecond, 40*time.Minute, 26*time.Hour, 7*24*time.Hour))
	}
	r.From, r.To, r.Timezone = from.Format(time.RFC3339Nano), to.Format(time.RFC3339Nano), pick(d, modelZones...)
	r.Tenant, r.Limit, r.Interval = pick(d, "", "acme"), new(pick(d, 2, 100)), pick(d, "", "", "30m", "hour", "day", "day", "week", "month")
	r.GroupBy = pick(d, nil, []string{"country"}, []string{"country"}, []string{"tenant", "country"}, []string{"team"}, []string{"resource"})
	if field := pick(d, "", "", "", "country", "team", "resource"); field != "" {
		r.Filters = []query.FilterSpec{{Field: field, Op: pick(d, "is", "is_not"), Values: []query.Scalar{"DE", "red", "a", ""}}}
	}
	r.Metric, r.Aggregate = "calls", pick(d, "sum", "count", "min", "max")
	switch d.IntN(5) {
	case 0, 1:
		r.Metric, r.Aggregate = "disk", pick(d, "last", "max", "integral")
	case 2:
		r.Metric, r.Metrics, r.GroupBy = "", []string{"calls", "bytes"}, []string{"country"}
	}
	return r
}

func fieldOf(r usage.Record, name string) string {
	switch name {
	case "tenant":
		return r.Tenant
	case "metric":
		return r.Metric
	case "resource":
		return r.Resource
	}
	return r.Dimensions[name]
}

// model answers a request by the definitions alone, from records in order of time and then of arrival.
type model struct {
	metering.QueryRequest
	records []usage.Record
}

func (m model) passing(records []usage.Record, group map[string]string) []usage.Record {
	return slices.DeleteFunc(records, func(r usage.Record) bool {
		for name, value := range group {
			if fieldOf(r, name) != value {
				return true
			}
		}
		return r.Ended || m.Tenant != "" && r.Tenant != m.Tenant || slices.ContainsFunc(m.Filters, func(f query.FilterSpec) bool {
			return slices.Contains(f.Values, query.Scalar(fieldOf(r, f.Field))) != (f.Op == "is")
		})
	})
}

func (m model) holding(at time.Time) []usage.Record {
	latest := map[[2]string]usage.Record{}
	for _, r := range m.records {
		if !r.Time.After(at) {
			latest[[2]string{r.Tenant, r.Resource}] = r
		}
	}
	return slices.Collect(maps.Values(latest))
}

// value also gives the records that count towards it.
func (m model) value(window calendar.Window, group map[string]string) (value *big.Rat, counted []usage.Record) {
	sum := func(records []usage.Record) (sum int64) {
		for _, r := range records {
			sum += r.Value
		}
		return sum
	}
	inside := slices.DeleteFunc(slices.Clone(m.records), func(r usage.Record) bool { return r.Time.Before(window.From) || !r.Time.Before(window.To) })
	if m.Aggregate == "last" {
		inside = m.holding(window.To.Add(-time.Millisecond))
	} else if m.Metric == "disk" {
		instants := []time.Time{window.From}
		for _, r := range inside {
			instants = append(instants, r.Time)
		}
		instants, area, levels := append(slices.CompactFunc(instants, time.Time.Equal), window.To), new(big.Rat), []int64{}
		for i, at := range instants[:len(instants)-1] {
			live := m.passing(m.holding(at), group)
			counted, levels = append(counted, live...), append(levels, sum(live))
			area.Add(area, new(big.Rat).Mul(big.NewRat(sum(live), 1), big.NewRat(instants[i+1].Sub(at).Milliseconds(), 1000)))
		}
		return map[string]*big.Rat{"max": big.NewRat(slices.Max(levels), 1), "integral": area}[m.Aggregate], counted
	}
	if counted = m.passing(inside, group); len(counted) == 0 {
		return new(big.Rat), nil
	}
	slices.SortFunc(counted, func(a, b usage.Record) int { return cmp.Compare(a.Value, b.Value) })
	return big.NewRat(map[string]int64{
		"sum": sum(counted), "last": sum(counted), "count": int64(len(counted)), "min": counted[0].Value, "max": counted[len(counted)-1].Value,
	}[m.Aggregate], 1), counted
}

func decimal(value *big.Rat) string {
	return strings.TrimSuffix(strings.TrimRight(value.FloatString(3), "0"), ".")
}

func (m model) answer(s *shop) (lines []string) {
	m.records = slices.DeleteFunc(slices.Clone(m.records), func(r usage.Record) bool { return r.Metric != m.Metric && !slices.Contains(m.Metrics, r.Metric) })
	slices.SortStableFunc(m.records, func(a, b usage.Record) int { return a.Time.Compare(b.Time) })
	zone, _ := calendar.LoadZone(m.Timezone)
	from, _ := time.Parse(time.RFC3339, m.From)
	to, _ := time.Parse(time.RFC3339, m.To)
	window, keys := calendar.Window{From: from, To: to}, m.GroupBy
	if m.Metrics != nil {
		keys = append([]string{"metric"}, keys...)
	}

	total, counted := m.value(window, nil)
	if len(keys) == 0 {
		counted = []usage.Record{{}}
	}
	groups, values := map[string]map[string]string{}, map[string]*big.Rat{}
	for _, r := range counted {
		group, name := map[string]string{}, ""
		for _, key := range keys {
			group[key], name = fieldOf(r, key), name+fieldOf(r, key)+"\x00"
		}
		if groups[name] == nil {
			groups[name] = group
			values[name], _ = m.value(window, group)
		}
	}
	ranked := slices.SortedFunc(maps.Keys(groups), func(a, b string) int { return cmp.Or(values[b].Cmp(values[a]), cmp.Compare(a, b)) })
	lines = []string{fmt.Sprint(decimal(total), " ", len(ranked) > *m.Limit)}
	for _, name := range ranked[:min(len(ranked), *m.Limit)] {
		lines = append(lines, fmt.Sprint(groups[name], decimal(values[name])))
		if m.Interval != "" {
			buckets, err := calendar.Grid{Interval: intervals[m.Interval], Zone: zone}.Buckets(window, usage.MaxBuckets)
			s.must(err)
			for _, bucket := range buckets {
				value, _ := m.value(bucket.Intersect(window), groups[name])
				lines = append(lines, bucket.From.Format(time.RFC3339)+" "+decimal(value))
			}
		}
	}
	return lines
}

func linesOf(answer metering.Answer) []string {
	lines := []string{fmt.Sprint(answer.Total.String(), " ", answer.Truncated)}
	for _, row := range answer.Data {
		lines = append(lines, fmt.Sprint(row.Group, row.Value.String()))
		for _, point := range row.Points {
			lines = append(lines, point.Time.Format(time.RFC3339)+" "+point.Value.String())
		}
	}
	return lines
}

func TestEveryTierEqualsTheModel(t *testing.T) {
	for history := range uint64(testenv.Size(1, 2)) {
		t.Run(fmt.Sprint("history ", history), func(t *testing.T) { checkAgainstModel(newShop(t), dice{testenv.Random(t, history)}) })
	}
}

func checkAgainstModel(s *shop, d dice) {
	var records []usage.Record
	var cutoff string
	var early int
	served := map[source.Tier]int{}
	tooFew := func() bool { return served[source.Rollup] < 8 || served[source.Cache] < 60 }
	for round, size := range []int{500, 40, 0} {
		for range size {
			records = append(records, d.record(len(records)))
		}
		if receipt := s.write(records...); receipt.Accepted != size || receipt.Duplicates != len(records)-size {
			s.Fatalf("wrote %d new records among %d: %+v", size, len(records), receipt)
		}
		switch round {
		case 0:
			cutoff, early = s.meter().Source.AsOf().Format(time.RFC3339Nano), len(records)
		case 2:
			_, err := metering.Purge(s.Context(), s.app.Usage, s.project(), metering.PurgeRequest{Tenant: "acme", From: "2025-03-30T10:20:00Z", To: "2025-04-02"})
			s.must(err)
			records = slices.DeleteFunc(records, func(r usage.Record) bool {
				return r.Tenant == "acme" && !r.Time.Before(march(30, 10).Add(20*time.Minute)) && r.Time.Before(march(33, 0))
			})
		}
		// The rollup serves only some requests, so a seed may need more to reach it.
		for n := 0; n < 20 || round == 2 && tooFew() && n < 200; n++ {
			m := model{d.request(), records}
			if roll := d.IntN(3); round == 1 && roll == 0 {
				m.ReceivedBefore, m.records = cutoff, records[:early]
			} else if round == 1 && roll == 1 {
				m.ReceivedAfter, m.records = cutoff, records[early:]
			}
			want := m.answer(s)
			for _, m.Tier = range []source.Tier{"auto", "auto", source.Raw} {
				answer, err := s.meter().Query(s.Context(), m.QueryRequest)
				if got := linesOf(answer); err != nil || !slices.Equal(got, want) {
					asked, _ := json.Marshal(m.QueryRequest)
					s.Fatal(errors.Join(err, fmt.Errorf("%s on %s:\n got %q\nwant %q", asked, answer.Meta.Tier, got, want)))
				}
				served[answer.Meta.Tier]++
			}
		}
	}
	if tooFew() {
		s.Errorf("too few answers came from some tier: %v", served)
	}
}
