-- Every question names its metrics, and most name a tenant. A cluster shards by tenant.
CREATE TABLE IF NOT EXISTS usage
(
    project_id UInt64,
    metric LowCardinality(String),
    tenant LowCardinality(String),
    time DateTime64(3, 'UTC') CODEC(Delta, LZ4),
    hour DateTime('UTC'),
    -- Microseconds at which the server took the record, raised to be unique. It
    -- is the record's received_at, breaks ties in time, and pins a state.
    arrival UInt64 CODEC(Delta, LZ4),
    id String CODEC(ZSTD(1)),
    -- A hash of tenant, metric and id.
    id_hash UInt64 CODEC(NONE),
    -- A hash of the record's whole content, which the cells add up.
    row_hash UInt32 CODEC(NONE),
    value Int64 CODEC(T64, LZ4),
    resource String CODEC(ZSTD(1)),

    is_gauge Bool,
    ended Bool,
    -- A gauge's resource, and '' for an event.
    series String CODEC(ZSTD(1)),

    country LowCardinality(String),
    service LowCardinality(String),
    method LowCardinality(String),
    status LowCardinality(String),
    client_type LowCardinality(String),
    client_name LowCardinality(String),
    device_name LowCardinality(String),
    os_name LowCardinality(String),
    sdk LowCardinality(String),
    -- An event's other dimensions, and all of a gauge's.
    dimensions Map(LowCardinality(String), String) CODEC(ZSTD(1)),
    -- The names of all the record's dimensions, in order, a line each.
    dimension_names LowCardinality(String),

    INDEX by_arrival arrival TYPE minmax GRANULARITY 4,

    PROJECTION cells
    (
        SELECT project_id, metric, is_gauge, hour, count(), sum(row_hash), max(arrival)
        GROUP BY project_id, metric, is_gauge, hour
    ),
    -- The latest sample of each series. The months also list the metrics and tenants.
    PROJECTION months
    (
        SELECT project_id, metric, tenant, toStartOfMonth(hour), series, is_gauge, dimension_names, count(), max(time),
            argMaxIf((time, arrival, value, ended, dimensions), (time, arrival), is_gauge)
        GROUP BY project_id, metric, tenant, toStartOfMonth(hour), series, is_gauge, dimension_names
    ),
    PROJECTION days
    (
        SELECT project_id, metric, tenant, toDate(hour), series,
            argMaxIf((time, arrival, value, ended, dimensions), (time, arrival), is_gauge)
        GROUP BY project_id, metric, tenant, toDate(hour), series
    ),

    PROJECTION rollup_country
    (
        SELECT project_id, metric, tenant, hour, country,
            count(), sum(toInt128(value)), minOrNull(toInt64(value)), maxOrNull(toInt64(value))
        GROUP BY project_id, metric, tenant, hour, country
    ),
    PROJECTION rollup_service
    (
        SELECT project_id, metric, tenant, hour, service,
            count(), sum(toInt128(value)), minOrNull(toInt64(value)), maxOrNull(toInt64(value))
        GROUP BY project_id, metric, tenant, hour, service
    ),
    PROJECTION rollup_method
    (
        SELECT project_id, metric, tenant, hour, method,
            count(), sum(toInt128(value)), minOrNull(toInt64(value)), maxOrNull(toInt64(value))
        GROUP BY project_id, metric, tenant, hour, method
    ),
    PROJECTION rollup_status
    (
        SELECT project_id, metric, tenant, hour, status,
            count(), sum(toInt128(value)), minOrNull(toInt64(value)), maxOrNull(toInt64(value))
        GROUP BY project_id, metric, tenant, hour, status
    ),
    PROJECTION rollup_client_type
    (
        SELECT project_id, metric, tenant, hour, client_type,
            count(), sum(toInt128(value)), minOrNull(toInt64(value)), maxOrNull(toInt64(value))
        GROUP BY project_id, metric, tenant, hour, client_type
    ),
    PROJECTION rollup_client_name
    (
        SELECT project_id, metric, tenant, hour, client_name,
            count(), sum(toInt128(value)), minOrNull(toInt64(value)), maxOrNull(toInt64(value))
        GROUP BY project_id, metric, tenant, hour, client_name
    ),
    PROJECTION rollup_device_name
    (
        SELECT project_id, metric, tenant, hour, device_name,
            count(), sum(toInt128(value)), minOrNull(toInt64(value)), maxOrNull(toInt64(value))
        GROUP BY project_id, metric, tenant, hour, device_name
    ),
    PROJECTION rollup_os_name
    (
        SELECT project_id, metric, tenant, hour, os_name,
            count(), sum(toInt128(value)), minOrNull(toInt64(value)), maxOrNull(toInt64(value))
        GROUP BY project_id, metric, tenant, hour, os_name
    ),
    PROJECTION rollup_sdk
    (
        SELECT project_id, metric, tenant, hour, sdk,
            count(), sum(toInt128(value)), minOrNull(toInt64(value)), maxOrNull(toInt64(value))
        GROUP BY project_id, metric, tenant, hour, sdk
    )
)
ENGINE = MergeTree
PARTITION BY toStartOfMonth(hour)
ORDER BY (project_id, metric, tenant, hour, time)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, index_granularity = 4096
