-- Each default is what is known of a row that was stored without the column.
ALTER TABLE profiles
    -- What made the profile: 'events', 'api' or 'unknown'. A row that is 'expired' stands for no profile.
    ADD COLUMN IF NOT EXISTS origin LowCardinality(String) DEFAULT 'unknown',
    -- The last update through the API, to within its day.
    ADD COLUMN IF NOT EXISTS posted_at DateTime('UTC') DEFAULT updated_at CODEC(ZSTD(1)),
    -- The properties that the write key set, and those that it may have.
    ADD COLUMN IF NOT EXISTS protected Array(String) CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS unattributed Array(String) DEFAULT JSONExtractKeys(properties) CODEC(ZSTD(1)),
    -- How many of the aliases anyone may have added.
    ADD COLUMN IF NOT EXISTS public_aliases UInt32 DEFAULT length(aliases) CODEC(ZSTD(1))
