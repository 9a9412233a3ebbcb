-- What the servers that share a database are about to change in events and usage.
-- The embedded engine has one writer, and leaves it empty.
CREATE TABLE IF NOT EXISTS journal
(
    project_id UInt64,
    tracked LowCardinality(String),
    first_arrival UInt64,
    last_arrival UInt64,
    kind LowCardinality(String),
    -- Pairs, one for each hour of a stream that gets rows.
    streams Array(String),
    hours Array(Int64),
    removal UInt64,
    written DateTime('UTC')
)
ENGINE = MergeTree
ORDER BY (project_id, tracked, first_arrival)
TTL written + INTERVAL 2 DAY
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, index_granularity = 256;

-- Removals whose rows no read sees any more, but that may still be on disk.
CREATE TABLE IF NOT EXISTS removals
(
    project_id UInt64,
    tracked LowCardinality(String),
    id UInt64,
    from_ms Int64,
    to_ms Int64,
    last_arrival UInt64,
    owners Array(String),
    stream String,
    expiry Bool,
    hours Array(Int64)
)
ENGINE = MergeTree
ORDER BY (project_id, tracked, id)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1
