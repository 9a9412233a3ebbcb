-- A project is one row, keys included, so that every change to it is atomic.
CREATE TABLE IF NOT EXISTS projects
(
    name String,
    version UInt64,
    -- The project as JSON, or '' once it is deleted and its data is gone.
    document String
)
ENGINE = ReplacingMergeTree(version)
ORDER BY name
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1;

-- What belongs to the server as a whole, such as the hash of the admin key.
CREATE TABLE IF NOT EXISTS server_state
(
    name String,
    version UInt64,
    document String
)
ENGINE = ReplacingMergeTree(version)
ORDER BY name
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1;

-- The salts of visitors who bring no id. Each is deleted when its day ends.
CREATE TABLE IF NOT EXISTS visitor_salts
(
    -- In Unix seconds.
    day_end Int64,
    salt String CODEC(NONE)
)
ENGINE = MergeTree
PARTITION BY day_end
ORDER BY tuple()
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, old_parts_lifetime = 0
