SELECT event, count() AS n FROM shop.events
WHERE team_id = {team:UInt32} AND toStartOfHour(timestamp) >= now() - INTERVAL 7 DAY GROUP BY event ORDER BY n DESC, event LIMIT {n:UInt8} FORMAT JSON;
SELECT * FROM events WHERE team_id = 1 AND uuid = {id:UUID} AND timestamp BETWEEN {from:DateTime} AND {to:DateTime};
SELECT e.plan, p.city, twice(count()) FROM events e JOIN (SELECT * FROM people FINAL) p ON p.team_id = e.team_id WHERE e.timestamp > today() GROUP BY ALL;
SELECT name FROM latest WHERE team_id = 1 AND id = 7;
SELECT tags.key, extra.a.b, arrayMap(x -> upper(x), tags.value), _part, CURRENT_DATE FROM events_local WHERE timestamp > yesterday() LIMIT 5;
WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT * FROM r, own_mv, system.one;
WITH daily AS (SELECT day, sum(n) AS n FROM daily_mv GROUP BY day) SELECT max(n) FROM daily;
SELECT key FROM events ARRAY JOIN tags.key AS key, tags.value WHERE timestamp > now() - 60;
WITH early AS (SELECT * FROM late), late AS (SELECT answer + 1 FROM renamed) SELECT * FROM early;
