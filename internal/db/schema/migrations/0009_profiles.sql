-- One row for each version of each id. There is no partition key, so any two
-- versions can merge, and one insert is atomic. A cluster shards by id.
CREATE TABLE IF NOT EXISTS profiles
(
    project_id UInt64,
    id String CODEC(ZSTD(1)),
    version UInt64 CODEC(T64, LZ4),
    updated_at DateTime64(3, 'UTC') CODEC(ZSTD(1)),
    -- Set on an alias, whose other columns are empty: the id of its person.
    person String CODEC(ZSTD(1)),
    aliases Array(String) CODEC(ZSTD(1)),
    identified Bool,
    -- What a list reads in place of properties: the id, name and e-mail address
    -- in lower case, and a hash of each property with its value.
    search_text String CODEC(ZSTD(1)),
    terms Array(UInt32) CODEC(ZSTD(1)),
    properties String CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree(version)
ORDER BY (project_id, id)
SETTINGS index_granularity = 1024, fsync_after_insert = 1, fsync_part_directory = 1;

-- The first and last event of each distinct id, among those up to the project's mark.
CREATE TABLE IF NOT EXISTS sightings
(
    project_id UInt64,
    id String CODEC(ZSTD(1)),
    first_ms SimpleAggregateFunction(min, Int64) CODEC(ZSTD(1)),
    last_ms SimpleAggregateFunction(max, Int64) CODEC(ZSTD(1))
)
ENGINE = AggregatingMergeTree
ORDER BY (project_id, id)
SETTINGS index_granularity = 256, fsync_after_insert = 1, fsync_part_directory = 1;

-- The arrival up to which a project's events are in sightings.
CREATE TABLE IF NOT EXISTS sighting_marks
(
    project_id UInt64,
    arrival SimpleAggregateFunction(max, UInt64)
)
ENGINE = AggregatingMergeTree
ORDER BY project_id
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1;

-- Erasures that have not finished, with a row for each of the person's ids.
CREATE TABLE IF NOT EXISTS erasures
(
    project_id UInt64,
    erasure UInt64,
    id String,
    -- What came after these belongs to a new person of the same id.
    last_version UInt64,
    last_arrival UInt64
)
ENGINE = MergeTree
ORDER BY (project_id, erasure)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1
