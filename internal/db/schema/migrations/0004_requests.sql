-- The request log: one row for each read, build and shadow read.
CREATE TABLE IF NOT EXISTS requests
(
    project_id UInt64,
    time DateTime64(3, 'UTC'),
    kind LowCardinality(String),
    tag LowCardinality(String),
    shape String,
    description String CODEC(ZSTD),
    outcome LowCardinality(String),
    elapsed_ms Float64,
    rows_read UInt64,
    bytes_read UInt64,

    tier LowCardinality(String),
    -- Each is a tier and its reason, as "precompute:not_built".
    declined Array(LowCardinality(String)),

    trigger LowCardinality(String),
    buckets UInt64,
    discarded UInt64,

    -- What it takes to ask a read again. route is empty where buckets could not serve it.
    route LowCardinality(String),
    request String CODEC(ZSTD),
    tenant String,
    zone LowCardinality(String),
    uniques LowCardinality(String)
)
ENGINE = MergeTree
PARTITION BY toDate(time)
ORDER BY (project_id, kind, time)
TTL toDateTime(time) + INTERVAL 7 DAY
SETTINGS ttl_only_drop_parts = 1
