<clickhouse>
    <mark_cache_size>268435456</mark_cache_size>
    <max_server_memory_usage_to_ram_ratio>0.7</max_server_memory_usage_to_ram_ratio>
    <memory_worker_use_cgroup>0</memory_worker_use_cgroup>
    <max_table_size_to_drop>0</max_table_size_to_drop>
    <max_partition_size_to_drop>0</max_partition_size_to_drop>

    <!-- As in the embedded engine. -->
    <background_processing_pool_thread_sleep_seconds_if_nothing_to_do>0.01</background_processing_pool_thread_sleep_seconds_if_nothing_to_do>
    <background_processing_pool_task_sleep_seconds_when_no_work_random_part>0.01</background_processing_pool_task_sleep_seconds_when_no_work_random_part>

    <!-- As in the configuration that ClickHouse ships, so that tests need the grants that people do. -->
    <access_control_improvements>
        <select_from_system_db_requires_grant>true</select_from_system_db_requires_grant>
        <select_from_information_schema_requires_grant>true</select_from_information_schema_requires_grant>
        <table_engines_require_grant>false</table_engines_require_grant>
    </access_control_improvements>

    <query_log>
        <database>system</database>
        <table>query_log</table>
    </query_log>

    <remote_servers>
        <shards>
            {{- range .ShardPorts}}
            <shard><replica><host>127.0.0.1</host><port>{{.}}</port></replica></shard>
            {{- end}}
        </shards>
    </remote_servers>

    <profiles>
        <default/>
        {{- range .Users}}
        <{{.Name}}>{{if .Limit}}<limit>{{.Limit}}</limit>{{end}}{{if .ReadOnly}}<readonly>1</readonly>{{end}}</{{.Name}}>
        {{- end}}
    </profiles>
    <users>
        <default>
            <no_password/>
            <profile>default</profile>
            <!-- No source but other servers, and those only for shards, so file(), url(), s3() and their table engines are refused. -->
            <grants>
                <query>GRANT SELECT, INSERT, ALTER, CREATE, DROP, TRUNCATE, OPTIMIZE, BACKUP, SHOW, KILL QUERY, SYSTEM, dictGet ON *.*</query>
                {{- if gt (len .ShardPorts) 1}}
                <query>GRANT REMOTE ON *.*</query>
                {{- end}}
            </grants>
        </default>
        {{- range .Users}}
        <{{.Name}}>
            <password>{{password}}</password>
            <profile>{{.Name}}</profile>
            <grants>
                <query>GRANT SELECT ON system.one</query>
                {{- range .Grants}}
                <query>GRANT {{html .}}</query>
                {{- end}}
            </grants>
            <databases>
                {{- range $database, $tables := .RowPolicies}}
                <{{$database}}>{{range $table, $filter := $tables}}<{{$table}}><filter>{{html $filter}}</filter></{{$table}}>{{end}}</{{$database}}>
                {{- end}}
            </databases>
        </{{.Name}}>
        {{- end}}
    </users>
</clickhouse>
