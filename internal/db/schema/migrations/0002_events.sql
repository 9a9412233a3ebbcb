-- Sorted by hour, so that a window prunes, then by session, so that a session's
-- rows lie together. A cluster shards by session_key.
CREATE TABLE IF NOT EXISTS events
(
    project_id UInt64,
    timestamp DateTime64(3, 'UTC') CODEC(Delta, LZ4),
    hour DateTime('UTC'),
    -- Microseconds at which the server took the event, raised to be unique. It
    -- breaks ties in time, and a reader pins one state of the data with it.
    arrival UInt64 CODEC(Delta, LZ4),
    id String CODEC(ZSTD(1)),
    id_hash UInt64 CODEC(NONE),
    -- A hash of the row's whole content, which the cells add up.
    row_hash UInt32 CODEC(NONE),
    event LowCardinality(String),
    is_view Bool,
    is_bot Bool,

    distinct_id String CODEC(ZSTD(1)),
    device_id String CODEC(ZSTD(1)),
    -- A hash of device_id, or of distinct_id without one.
    visitor UInt64,
    session_id String CODEC(ZSTD(1)),
    -- A hash of session_id and its anchor.
    session_key UInt64,
    anchor_hour DateTime('UTC'),
    session_made_by_server Bool,

    url String CODEC(ZSTD(1)),
    host LowCardinality(String),
    page String,
    previous_page String,
    screen LowCardinality(String),
    user_agent LowCardinality(String),
    browser LowCardinality(String),
    os LowCardinality(String),
    device LowCardinality(String),
    viewport LowCardinality(String),
    country LowCardinality(String),
    region LowCardinality(String),
    city LowCardinality(String),
    language LowCardinality(String),
    timezone LowCardinality(String),

    channel LowCardinality(String),
    referring_domain LowCardinality(String),
    referring_url String CODEC(ZSTD(1)),
    utm_source LowCardinality(String),
    utm_medium LowCardinality(String),
    utm_campaign LowCardinality(String),
    utm_term String CODEC(ZSTD(1)),
    utm_content String CODEC(ZSTD(1)),

    -- What a view or $pageleave reports of the page that was left.
    left_page String CODEC(ZSTD(1)),
    left_after_ms Nullable(UInt32) CODEC(ZSTD(1)),
    -- In hundredths of a percent.
    left_scroll Nullable(UInt16) CODEC(ZSTD(1)),
    -- The target of a click that leaves the site.
    external_url String CODEC(ZSTD(1)),
    elements_chain String CODEC(ZSTD(1)),
    lcp_ms Nullable(UInt32) CODEC(ZSTD(1)),
    fcp_ms Nullable(UInt32) CODEC(ZSTD(1)),
    inp_ms Nullable(UInt32) CODEC(ZSTD(1)),
    -- In thousandths.
    cls Nullable(UInt32) CODEC(ZSTD(1)),

    -- A JSON object of the properties that no column above holds as sent.
    properties String CODEC(ZSTD(1)),

    PROJECTION cells
    (
        SELECT project_id, hour, anchor_hour, count(), sum(row_hash), max(arrival)
        GROUP BY project_id, hour, anchor_hour
    )
)
ENGINE = MergeTree
PARTITION BY toYYYYMM(hour)
ORDER BY (project_id, hour, session_key, timestamp)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1
