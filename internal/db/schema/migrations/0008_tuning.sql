-- The use_ arrays go side by side: the fields that a column or a rollup could serve.
-- window_rows is 0 but for a filtered read that buckets could have served, and did not.
ALTER TABLE requests
    ADD COLUMN IF NOT EXISTS use_kinds Array(String) CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS use_tables Array(String) CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS use_fields Array(String) CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS filtered Array(String) CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS window_rows UInt64;

-- Who last added or dropped each hot column and rollup, and when.
CREATE TABLE IF NOT EXISTS tuning
(
    table_name String,
    kind LowCardinality(String),
    field String,
    -- 0 for a table that all projects share.
    project_id UInt64,
    state LowCardinality(String),
    since DateTime64(3, 'UTC'),
    -- Its size when it was dropped for want of room.
    bytes UInt64,
    version UInt64
)
ENGINE = ReplacingMergeTree(version)
ORDER BY (table_name, kind, field)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1
