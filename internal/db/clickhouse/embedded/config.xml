<!-- Griddle rewrites this file at every start. -->
<clickhouse>
    <!-- The defaults suit a machine that runs nothing else: the mark cache alone may take 5 GiB. -->
    <mark_cache_size>134217728</mark_cache_size>
    <index_mark_cache_size>33554432</index_mark_cache_size>
    <primary_index_cache_size>67108864</primary_index_cache_size>
    <query_condition_cache_size>33554432</query_condition_cache_size>
    <compiled_expression_cache_size>33554432</compiled_expression_cache_size>
    <uncompressed_cache_size>0</uncompressed_cache_size>
    <index_uncompressed_cache_size>0</index_uncompressed_cache_size>

    <!-- The rest is for Go's heap. -->
    <max_server_memory_usage_to_ram_ratio>0.7</max_server_memory_usage_to_ram_ratio>
    <!-- Other processes of the same control group are not the engine's to count. -->
    <memory_worker_use_cgroup>0</memory_worker_use_cgroup>

    <!-- A mutation visits every part, a few at a time. By default the scheduler sleeps up to a second after each few. -->
    <background_processing_pool_thread_sleep_seconds_if_nothing_to_do>0.01</background_processing_pool_thread_sleep_seconds_if_nothing_to_do>
    <background_processing_pool_task_sleep_seconds_when_no_work_random_part>0.01</background_processing_pool_task_sleep_seconds_when_no_work_random_part>

    <max_table_size_to_drop>0</max_table_size_to_drop>
    <max_partition_size_to_drop>0</max_partition_size_to_drop>

    <profiles><default/></profiles>
    <users>
        <default>
            <no_password/>
            <profile>default</profile>
            <!-- No sources, so file(), url(), s3(), remote() and their table engines are refused. -->
            <grants>
                <query>GRANT SELECT, INSERT, ALTER, CREATE, DROP, TRUNCATE, OPTIMIZE, BACKUP, SHOW, KILL QUERY, SYSTEM, dictGet ON *.*</query>
            </grants>
        </default>
    </users>
</clickhouse>
