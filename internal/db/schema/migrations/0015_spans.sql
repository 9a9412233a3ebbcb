-- Of a span of the compact tier: the last arrival of the snapshot that it was built from.
ALTER TABLE buckets ADD COLUMN IF NOT EXISTS last_arrival SimpleAggregateFunction(max, UInt64)
