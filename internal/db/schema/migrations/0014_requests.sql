-- The warmer keeps queries in memory, so the log needs no copy of a request.
ALTER TABLE requests DROP COLUMN IF EXISTS route, DROP COLUMN IF EXISTS request, DROP COLUMN IF EXISTS tenant, DROP COLUMN IF EXISTS zone, DROP COLUMN IF EXISTS uniques
