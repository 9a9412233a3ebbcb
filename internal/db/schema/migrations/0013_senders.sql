-- Whether anyone may have sent the event. Of a row that was stored without it, only its SDK tells.
ALTER TABLE events ADD COLUMN IF NOT EXISTS from_anyone Bool DEFAULT JSONExtractString(properties, '$lib') IN
    ('web', 'js', 'griddle', 'posthog-js-lite', 'posthog-ios', 'posthog-android', 'posthog-flutter', 'posthog-react-native')
    AFTER is_bot;

-- Who sent an id's events: 0 if anyone may have sent them all, 2 if the write key sent any, and 1 if only the events can tell.
ALTER TABLE sightings ADD COLUMN IF NOT EXISTS sender SimpleAggregateFunction(max, UInt8) DEFAULT 1 CODEC(ZSTD(1))
