-- A schema with no fault, in the forms that people write and dump.
CREATE DATABASE IF NOT EXISTS shop ON CLUSTER '{cluster}';
USE shop;

CREATE TABLE shop.events_local UUID '11111111-1111-1111-1111-111111111111' ON CLUSTER '{cluster}'
(
    `team_id` UInt32 COMMENT 'it''s; not the end',
    `timestamp` DateTime64(3, 'UTC') CODEC(Delta(8), ZSTD(1)),
    `uuid` UUID,
    `event` LowCardinality(String),
    `country` LowCardinality(Nullable(String)) DEFAULT NULL,
    `delta` int NOT NULL DEFAULT -1,
    `properties` String TTL toDateTime(timestamp) + INTERVAL 1 YEAR,
    `plan` String MATERIALIZED JSONExtractString(properties, 'plan'),
    `tags` Nested(key String, value String),
    `extra` JSON(max_dynamic_paths = 8, a.b UInt32),
    CONSTRAINT positive CHECK team_id > 0
)
ENGINE = ReplicatedMergeTree('/clickhouse/tables/{shard}/events', '{replica}')
PARTITION BY toYYYYMM(timestamp)
ORDER BY (team_id, toDate(timestamp), event, cityHash64(uuid))
SAMPLE BY cityHash64(uuid)
TTL toDateTime(timestamp) + INTERVAL 3 MONTH TO VOLUME 'cold'
SETTINGS storage_policy = 'tiered', index_granularity = 8192;

ALTER TABLE events_local ON CLUSTER '{cluster}'
    ADD PROJECTION IF NOT EXISTS hourly (SELECT team_id, toStartOfHour(timestamp), event, count() GROUP BY team_id, toStartOfHour(timestamp), event),
    ADD INDEX by_uuid uuid TYPE minmax GRANULARITY 1;
DROP INDEX by_uuid ON events_local;
CREATE INDEX by_plan ON events_local (plan) TYPE set(100) GRANULARITY 4;
CREATE TABLE events ON CLUSTER '{cluster}' AS events_local ENGINE = Distributed('{cluster}', currentDatabase(), events_local, rand());

/* The first layout was a mistake; and is gone. */
CREATE TABLE people (id UInt64, name String, updated_at DateTime) ENGINE = ReplacingMergeTree(updated_at) PARTITION BY toYYYYMM(updated_at) ORDER BY id;
CREATE TABLE people_new (team_id UInt32, id UInt64, name String, properties String, version UInt64)
ENGINE = SharedReplacingMergeTree('/clickhouse/tables/{uuid}/{shard}', '{replica}', version) PRIMARY KEY team_id ORDER BY (team_id, id);
EXCHANGE TABLES people AND people_new;
DROP TABLE IF EXISTS people_new SYNC;
ALTER TABLE people ADD COLUMN IF NOT EXISTS city String DEFAULT '' AFTER name, RENAME COLUMN name TO full_name, MODIFY COLUMN city LowCardinality(String);

CREATE TABLE daily (day Date, n SimpleAggregateFunction(sum, UInt64), people AggregateFunction(uniq, UInt64)) ENGINE = AggregatingMergeTree ORDER BY day;
CREATE MATERIALIZED VIEW daily_mv TO daily AS SELECT toDate(timestamp) AS day, count() AS n FROM events_local GROUP BY day;
CREATE MATERIALIZED VIEW own_mv ENGINE = SummingMergeTree ORDER BY event POPULATE AS SELECT event, count() AS n FROM events_local GROUP BY event;
CREATE OR REPLACE VIEW latest AS
SELECT team_id, id, argMax(full_name, version) AS name, argMax(properties, version) AS properties FROM people GROUP BY team_id, id;
CREATE FUNCTION twice AS x -> 2 * x;
INSERT INTO daily (day, n) VALUES ('2026-01-01', 1);
GRANT SELECT ON shop.* TO reader;
CREATE VIEW renamed (answer, question) AS SELECT 42, dummy FROM system.one;
