-- The list of precomputed buckets. A bucket exists once it has a row here, which
-- is written after its partial rows. Those are in tables named bucket_rows_*, one
-- for each list of column types, made when first needed. Every column only
-- rises, so a row can record one fact and leave the rest at zero.
CREATE TABLE IF NOT EXISTS buckets
(
    project_id UInt64,
    shape String,
    bucket UInt64,
    from_ms SimpleAggregateFunction(max, Int64),
    to_ms SimpleAggregateFunction(max, Int64),
    fingerprint SimpleAggregateFunction(max, UInt64),
    row_count SimpleAggregateFunction(max, UInt64),
    as_of_ms SimpleAggregateFunction(max, Int64),
    used_ms SimpleAggregateFunction(max, Int64),
    expires_ms SimpleAggregateFunction(max, Int64),
    retired_ms SimpleAggregateFunction(max, Int64)
)
ENGINE = AggregatingMergeTree
ORDER BY (project_id, shape, bucket)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1;

-- How many rows one build statement may read, for projects whose builds ran out of memory.
CREATE TABLE IF NOT EXISTS build_budgets
(
    project_id UInt64,
    max_rows UInt64,
    lowered_at DateTime('UTC')
)
ENGINE = MergeTree
ORDER BY project_id
TTL lowered_at + INTERVAL 15 DAY
