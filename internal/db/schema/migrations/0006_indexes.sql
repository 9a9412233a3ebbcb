-- A project's search indexes and templates. The tables that hold documents are
-- made as they are needed; see internal/index/table.go.
CREATE TABLE IF NOT EXISTS index_catalog
(
    project_id UInt64,
    kind LowCardinality(String),
    name String,
    version UInt64,
    -- The entry as JSON, or '' once it is deleted.
    document String CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree(version)
ORDER BY (project_id, kind, name)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1
