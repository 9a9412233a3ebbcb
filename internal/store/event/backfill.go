package event

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// Rows that were stored before the source column have its default, a NUL. The backfill
// reads each different way in which their views came, puts it through describeSource,
// and writes the outcome back. So the rules are in one place, for old rows and new.
// It then clears the default, which records that it is done. It is safe to repeat.

const (
	backfillTag = "event.backfill"
	// landingsPerMutation keeps a mutation under the megabyte that Keeper stores for replicas.
	landingsPerMutation = 4000

	needsBackfillSQL = `
SELECT name FROM system.columns
WHERE database = currentDatabase() AND table = 'events' AND name = 'source' AND default_expression != ''''''`
	hasOldRowsSQL = `SELECT project_id FROM events WHERE source = '\0' LIMIT 1`

	// Of a referrer and a query, only what the rules read is kept, so that few are different.
	// A referrer on the same host was stored only as the previous page.
	landingSQL = `
project_id, host, if(referring_domain = '' AND previous_page != '', host, referring_domain),
extract(referring_url, {referrer:String}), utm_source, utm_medium, utm_campaign, channel,
extractURLParameter(cutFragment(url), 'ref'),
arrayStringConcat(arrayConcat(extractAll(queryString(url), {parameters:String}), extractAll(queryString(url), {seconds:String})), '&')`
	landingKeySQL = `cityHash64(` + landingSQL + `)`

	// In this order, most mutations touch the parts of few months.
	landingsSQL = `
SELECT ` + landingKeySQL + `, toInt64(min(hour)), toInt64(max(hour)), ` + landingSQL + `
FROM events
WHERE source = '\0' AND is_view
GROUP BY ALL
ORDER BY toYYYYMM(min(hour)), toYYYYMM(max(hour))`

	backfillSQL = `
ALTER TABLE events UPDATE
    source = transform(` + landingKeySQL + `, {keys:Array(UInt64)}, {sources:Array(String)}, ''),
    channel = transform(` + landingKeySQL + `, {keys:Array(UInt64)}, {channels:Array(String)}, ''),
    utm_source = transform(` + landingKeySQL + `, {keys:Array(UInt64)}, {tags:Array(String)}, ''),
    referring_domain = if(` + landingKeySQL + ` IN {unreferred:Array(UInt64)}, '', referring_domain),
    referring_url = if(` + landingKeySQL + ` IN {unreferred:Array(UInt64)}, '', referring_url)
WHERE hour BETWEEN toDateTime({first:Int64}, 'UTC') AND toDateTime({last:Int64}, 'UTC')
  AND source = '\0' AND is_view AND ` + landingKeySQL + ` IN {keys:Array(UInt64)}`

	// A session's source is a view's, so other events need none.
	backfillRestSQL = `ALTER TABLE events UPDATE source = '' WHERE source = '\0'`

	backfilledSQL = `ALTER TABLE events MODIFY COLUMN source DEFAULT ''`
)

// BackfillSources gives a source to the rows that were stored without one, and the channel
// and referrer that go with it. It changes no fingerprint, so it must end before any read.
func BackfillSources(ctx context.Context, db clickhouse.DB, ownHosts OwnHosts, log *slog.Logger) error {
	return db.Locked(ctx, "migrations", func(ctx context.Context) error {
		needed, err := clickhouse.Values[string](ctx, db, clickhouse.Statement{SQL: needsBackfillSQL, Tag: backfillTag})
		if err != nil || len(needed) == 0 {
			return err
		}
		old, err := clickhouse.Values[uint64](ctx, db, clickhouse.Statement{SQL: hasOldRowsSQL, Tag: backfillTag})
		if err == nil && len(old) > 0 {
			log.InfoContext(ctx, "working out the sources of stored events, once")
			err = backfill(ctx, db, ownHosts)
		}
		if err != nil {
			return err
		}
		return mutate(ctx, db, backfilledSQL, nil)
	})
}

// landing is one way in which stored views came, and what the rules make of it.
type landing struct {
	key                 uint64
	firstHour, lastHour int64

	source, channel, tag string
	isReferred           bool
}

func backfill(ctx context.Context, db clickhouse.DB, ownHosts OwnHosts) error {
	var landings []landing
	_, err := db.Query(ctx, clickhouse.Statement{SQL: landingsSQL, Params: landingPatterns(), Stream: true, Tag: backfillTag}, func(result clickhouse.Row) error {
		found, err := scanLanding(result, ownHosts)
		landings = append(landings, found)
		return err
	})
	if err != nil {
		return fmt.Errorf("read how views came: %w", err)
	}
	for some := range slices.Chunk(landings, landingsPerMutation) {
		if err := mutate(ctx, db, backfillSQL, backfillParams(some)); err != nil {
			return err
		}
	}
	return mutate(ctx, db, backfillRestSQL, nil)
}

func landingPatterns() clickhouse.Params {
	parameters := []string{fbclid}
	for _, network := range adNetworks {
		parameters = append(parameters, network.parameter)
	}
	var seconds []string
	for _, pair := range returnParameters {
		parameters, seconds = append(parameters, pair[0]), append(seconds, pair[1])
	}
	paths := slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(detourPaths))...)))
	return clickhouse.Params{
		"referrer":   clickhouse.String(`^[^/]*//[^/]*(?:` + strings.Join(paths, "|") + `)?`),
		"parameters": clickhouse.String(`(?:^|&)(` + strings.Join(parameters, "|") + `)=[^&]`),
		"seconds":    clickhouse.String(fmt.Sprintf(`(?:^|&)(%s)=[^&]{%d}`, strings.Join(seconds, "|"), shortestState)),
	}
}

func scanLanding(result clickhouse.Row, ownHosts OwnHosts) (l landing, err error) {
	var (
		r                                        row
		own                                      = ownSite{lists: ownHosts}
		domain, referrer, channel, named, marked string
	)
	err = result.Scan(&l.key, &l.firstHour, &l.lastHour, &own.projectID, &r.text[colHost], &domain, &referrer,
		&r.text[colUTMSource], &r.text[colUTMMedium], &r.text[colUTMCampaign], &channel, &named, &marked)
	if err != nil {
		return l, err
	}
	var s sent
	s.read(Properties{{fieldNames[sentReferrer], Text(referrer)}, {fieldNames[sentReferringDomain], Text(domain)}}, &r)
	tag := r.text[colUTMSource]
	a := describeSource(&s, own, strings.ReplaceAll(marked+"&", "&", "=set&")+ref+"="+named, &r)
	l.source, l.channel, l.tag, l.isReferred = r.text[colSource], r.text[colChannel], r.text[colUTMSource], r.text[colReferringDomain] != ""

	// The stored channel may rest on a click id among the properties, which are too large to read.
	isAd, isChanged := a.ad != adNetwork{}, l.tag != tag || r.text[colReferringDomain] != domain
	isOutdated := isAd || isChanged || channel == referralChannels.unpaid
	if strings.HasPrefix(channel, "Paid") {
		isOutdated = isAd && channel == unknownPaidChannel
	}
	if !isOutdated {
		l.channel = channel
	}
	return l, nil
}

func backfillParams(landings []landing) clickhouse.Params {
	var (
		keys, unreferred        []uint64
		sources, channels, tags []string
		first, last             = landings[0].firstHour, landings[0].lastHour
	)
	for _, l := range landings {
		keys, sources, channels, tags = append(keys, l.key), append(sources, l.source), append(channels, l.channel), append(tags, l.tag)
		first, last = min(first, l.firstHour), max(last, l.lastHour)
		if !l.isReferred {
			unreferred = append(unreferred, l.key)
		}
	}
	params := landingPatterns()
	maps.Copy(params, clickhouse.Params{
		"keys": clickhouse.Uints(keys), "unreferred": clickhouse.Uints(unreferred),
		"sources": clickhouse.Strings(sources), "channels": clickhouse.Strings(channels), "tags": clickhouse.Strings(tags),
		"first": clickhouse.Int(first), "last": clickhouse.Int(last),
	})
	return params
}

func mutate(ctx context.Context, db clickhouse.DB, sql string, params clickhouse.Params) error {
	return db.Exec(ctx, clickhouse.Statement{SQL: sql, Params: params, Settings: clickhouse.WholeMutation(), Tag: backfillTag})
}
