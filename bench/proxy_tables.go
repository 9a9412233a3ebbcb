package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// otelTable is one of the OpenTelemetry collector's, with its keys and the columns that the dashboards use.
type otelTable struct {
	name, definition, values string
	// share is how many spans there are for each of its rows.
	share uint64
}

const (
	otelDays = 8
	// otelValues draws a time in the range, and one of six services, the first of which has two rows in five.
	otelValues = `WITH salt -> cityHash64(number, {from:Int64}, salt) % 1000000 / 1000000 AS chance, (salt, count) -> 1 + toUInt32(count * pow(chance(salt), 2)) AS zipf,
  fromUnixTimestamp64Nano({from:Int64} + toInt64((number + chance(1)) * {step:Float64})) AS time,
  ['cart', 'frontend', 'payment', 'shipping', 'currency', 'email'][zipf(2, 6)] AS service, chance(3) < 0.05 AS failed,
  map('service.version', concat('v', toString(intDiv(toUInt32(time), 180000) % 100)), 'k8s.pod.name', concat(service, '-', toString(zipf(4, 4)))) AS resource `
)

var otelTables = []otelTable{
	{"otel_traces", `(Timestamp DateTime64(9) CODEC(Delta, ZSTD(1)), TraceId String, SpanId String, ParentSpanId String, SpanName LowCardinality(String),
  SpanKind LowCardinality(String), ServiceName LowCardinality(String), ResourceAttributes Map(LowCardinality(String), String),
  SpanAttributes Map(LowCardinality(String), String), Duration UInt64, StatusCode LowCardinality(String), StatusMessage String)
ENGINE = MergeTree PARTITION BY toDate(Timestamp) ORDER BY (ServiceName, SpanName, toDateTime(Timestamp))`,
		`time, hex(intHash64(intDiv(number, 5) + {from:Int64})), hex(intHash32(number)), if(number % 5 = 0, '', hex(intHash32(number - 1))), concat('/api/', toString(zipf(5, 12))),
  ['Server', 'Client', 'Internal', 'Producer', 'Consumer'][zipf(6, 5)], service, resource, map('http.status_code', if(failed, '503', '200')),
  toUInt64(200000 * exp(9 * chance(7))), if(failed, 'Error', 'Unset'), if(failed, 'deadline exceeded', '')`, 1},
	{"otel_logs", `(Timestamp DateTime64(9) CODEC(Delta, ZSTD(1)), TraceId String, SpanId String, SeverityText LowCardinality(String), ServiceName LowCardinality(String),
  Body String, ResourceAttributes Map(LowCardinality(String), String))
ENGINE = MergeTree PARTITION BY toDate(Timestamp) ORDER BY (toStartOfFiveMinutes(Timestamp), ServiceName, Timestamp)`,
		`time, hex(intHash64(intDiv(number, 5))), hex(intHash32(number)), ['INFO', 'DEBUG', 'WARN', 'ERROR'][zipf(5, 4)], service,
  concat(if(failed, 'could not charge', 'placed'), ' orderId=', toString(number % 9973)), resource`, 2},
}

// insert spreads rows evenly over a span of time.
func (t otelTable) insert(ctx context.Context, db clickhouse.DB, rows uint64, from, to time.Time) error {
	return db.Exec(ctx, clickhouse.Statement{
		SQL: "INSERT INTO " + t.name + " " + otelValues + "SELECT " + t.values + " FROM numbers({rows:UInt64})",
		Params: clickhouse.Params{
			"rows": clickhouse.Uint(rows), "from": clickhouse.Int(from.UnixNano()), "step": clickhouse.Float(float64(to.Sub(from)) / float64(max(rows, 1))),
		},
	})
}

// fill makes the table if it is missing, and gives it the rows that it lacks up to now.
func (t otelTable) fill(ctx context.Context, db clickhouse.DB, spans uint64) error {
	if err := db.Exec(ctx, clickhouse.Statement{SQL: "CREATE TABLE IF NOT EXISTS " + t.name + t.definition}); err != nil {
		return err
	}
	var from time.Time
	if err := clickhouse.Scan(ctx, db, clickhouse.Statement{SQL: "SELECT max(Timestamp) FROM " + t.name}, &from); err != nil {
		return err
	}
	if earliest := time.Now().Add(-otelDays * day); from.Before(earliest) {
		from = earliest
	}
	for time.Since(from) > time.Second {
		to := from.Add(min(6*time.Hour, time.Since(from)))
		if err := t.insert(ctx, db, t.rowsIn(to.Sub(from), spans), from, to); err != nil {
			return err
		}
		from = to
	}
	return nil
}

func (t otelTable) rowsIn(period time.Duration, spans uint64) uint64 {
	return uint64(float64(spans/t.share) * period.Seconds() / (otelDays * day).Seconds())
}

// readPanels gives the different statements of the Grafana dashboards in a folder.
func readPanels(dir string) (panels []string, err error) {
	var walk func(gjson.Result)
	walk = func(value gjson.Result) {
		if sql := value.Get("rawSql"); value.IsObject() && sql.Exists() && !slices.Contains(panels, sql.String()) {
			panels = append(panels, sql.String())
		}
		if value.IsObject() || value.IsArray() {
			for _, inner := range value.ForEach {
				walk(inner)
			}
		}
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*.json")) // The pattern is well formed.
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil || !json.Valid(content) {
			return nil, fmt.Errorf("%s cannot be read as JSON: %w", file, err)
		}
		walk(gjson.ParseBytes(content))
	}
	if len(panels) == 0 {
		return nil, fmt.Errorf("%s has no dashboard with SQL; name a folder with --dashboards", dir)
	}
	return panels, nil
}

var (
	conditionalMacro = regexp.MustCompile(`(?s)\$__conditionalAll\((.*?), (\$\w+)\)(\s|$)`)
	timeFilterMacro  = regexp.MustCompile(`\$__timeFilter\(([\w.]+)\)`)
)

// expandPanel fills a statement in for the seven days up to an instant, with one service chosen and all of the rest.
func expandPanel(sql string, to time.Time) string {
	from := to.Add(-7 * day)
	sql = conditionalMacro.ReplaceAllStringFunc(sql, func(macro string) string {
		parts := conditionalMacro.FindStringSubmatch(macro)
		if parts[2] != "$service" {
			return "1=1 "
		}
		return parts[1] + " "
	})
	sql = timeFilterMacro.ReplaceAllString(sql, fmt.Sprintf("$1 >= toDateTime(%d) AND $1 <= toDateTime(%d)", from.Unix(), to.Unix()))
	return strings.NewReplacer("$__interval_s", "600", "${service:singlequote}", "'cart'", "${service}", "cart", "$service", "'cart'", "$search", "",
		"$__from", fmt.Sprint(from.Unix()), "$__to", fmt.Sprint(to.Unix())).Replace(sql)
}
