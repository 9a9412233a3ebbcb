-- The site or tag that a visit came from, with a site's hosts and apps under one name.
-- Rows that were stored without it read as '\0' until event.BackfillSources has filled them in.
ALTER TABLE events ADD COLUMN IF NOT EXISTS source LowCardinality(String) DEFAULT '\0' AFTER channel
