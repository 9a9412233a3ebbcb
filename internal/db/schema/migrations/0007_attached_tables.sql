-- The tables of other databases that projects read. Nothing of them is copied.
CREATE TABLE IF NOT EXISTS attached_tables
(
    project_id UInt64,
    name String,
    version UInt64,
    -- The attachment as JSON, or '' once the table is detached.
    document String
)
ENGINE = ReplacingMergeTree(version)
ORDER BY (project_id, name)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1
