package remote

import "github.com/griddlehq/griddle/internal/db/clickhouse"

// A user's profile, or the defaults of another version, can change an answer with no
// error. So these settings go with every statement, and not only where the profile
// differed at the start: it can be altered at any time. A profile that forbids one of
// the values fails the statement. The embedded engine needs none, as its profile is Griddle's own.

// wholeResults keep rows from being left out of a result.
var wholeResults = clickhouse.Settings{
	"limit":                    "0",
	"offset":                   "0",
	"additional_result_filter": "",
	"additional_table_filters": "{}",
	"use_query_cache":          "0",

	// A limit of the profile must fail a query, not cut its answer short.
	"distinct_overflow_mode":     "throw",
	"group_by_overflow_mode":     "throw",
	"join_overflow_mode":         "throw",
	"read_overflow_mode":         "throw",
	"read_overflow_mode_leaf":    "throw",
	"result_overflow_mode":       "throw",
	"set_overflow_mode":          "throw",
	"sort_overflow_mode":         "throw",
	"timeout_overflow_mode":      "throw",
	"timeout_overflow_mode_leaf": "throw",
	"transfer_overflow_mode":     "throw",
}

// sameRows decide which rows of a table a statement sees.
var sameRows = clickhouse.Settings{
	"final":                      "0",
	"apply_deleted_mask":         "1",
	"apply_mutations_on_fly":     "0",
	"apply_patch_parts":          "1",
	"optimize_using_constraints": "0",

	"enable_shared_storage_snapshot_in_query":  "1",
	"optimize_trivial_approximate_count_query": "0",

	// Under FINAL, each of these can bring back a version that was replaced.
	"apply_prewhere_after_final":                  "0",
	"apply_row_policy_after_final":                "1",
	"defer_partition_pruning_after_final":         "1",
	"do_not_merge_across_partitions_select_final": "0",
	"optimize_move_to_prewhere_if_final":          "0",
	"use_skip_indexes_if_final_exact_mode":        "1",

	"distributed_group_by_no_merge": "0",
	"optimize_skip_unused_shards":   "0",
	"skip_unavailable_shards":       "0",
	// Other replicas may lag, and a share of the work that is set by hand reads only that share.
	"allow_experimental_parallel_reading_from_replicas": "0",
	"parallel_replicas_count":                           "0",
	"parallel_replica_offset":                           "0",
}

// sameMeaning decide what SQL means. They have the values of the embedded engine.
var sameMeaning = clickhouse.Settings{
	"allow_experimental_analyzer":           "1",
	"asterisk_include_alias_columns":        "0",
	"asterisk_include_materialized_columns": "0",
	"asterisk_include_virtual_columns":      "0",
	"enable_global_with_statement":          "1",
	"enable_positional_arguments":           "1",
	"extremes":                              "0",
	"prefer_column_name_to_alias":           "0",
	"short_circuit_function_evaluation":     "enable",

	"aggregate_functions_null_for_empty":                         "0",
	"count_distinct_implementation":                              "uniqExact",
	"empty_result_for_aggregation_by_constant_keys_on_empty_set": "1",
	"empty_result_for_aggregation_by_empty_set":                  "0",

	"any_join_distinct_right_table_keys": "0",
	"join_any_take_last_row":             "0",
	"join_default_strictness":            "ALL",
	"join_use_nulls":                     "0",
	"transform_null_in":                  "0",

	"cast_keep_nullable":                               "0",
	"use_variant_as_common_type":                       "1",
	"decimal_check_overflow":                           "1",
	"least_greatest_legacy_null_behavior":              "0",
	"precise_float_parsing":                            "1",
	"splitby_max_substrings_includes_remaining_string": "0",

	"cast_string_to_date_time_mode":                  "best_effort",
	"date_time_input_format":                         "best_effort",
	"date_time_output_format":                        "simple",
	"date_time_overflow_behavior":                    "ignore",
	"enable_extended_results_for_datetime_functions": "0",
	"function_date_trunc_return_type_behavior":       "0",

	// Functions that print a value follow these too.
	"bool_false_representation":                                                  "false",
	"bool_true_representation":                                                   "true",
	"output_format_decimal_trailing_zeros":                                       "0",
	"output_format_float_precision":                                              "0",
	"output_format_json_escape_forward_slashes":                                  "1",
	"output_format_json_map_as_array_of_tuples":                                  "0",
	"output_format_json_named_tuples_as_objects":                                 "1",
	"output_format_json_quote_64bit_floats":                                      "0",
	"output_format_json_quote_64bit_integers":                                    "0",
	"output_format_json_quote_decimals":                                          "0",
	"output_format_json_quote_denormals":                                         "0",
	"date_time_64_output_format_cut_trailing_zeros_align_to_groups_of_thousands": "0",

	"output_format_always_write_decimal_point_in_float_and_decimal": "0",
}

// wholeWrites make a write do all that it says, and end before it returns.
var wholeWrites = clickhouse.Settings{
	"async_insert":                             "0",
	"input_format_allow_errors_num":            "0",
	"input_format_allow_errors_ratio":          "0",
	"input_format_defaults_for_omitted_fields": "1",

	// Griddle deduplicates by id, and a block may rightly equal an earlier one. Since 26.2
	// insert_deduplicate has no effect, unless the two settings that replaced it defer to it.
	"insert_deduplicate":         "0",
	"deduplicate_insert":         "backward_compatible_choice",
	"deduplicate_insert_select":  "enable_when_possible",
	"insert_deduplication_token": "",

	"alter_sync":               "1",
	"alter_update_mode":        "heavy",
	"lightweight_delete_mode":  "alter_update",
	"lightweight_deletes_sync": "2",
	"mutations_sync":           "2",

	"create_if_not_exists":            "0",
	"data_type_default_nullable":      "0",
	"ignore_drop_queries_probability": "0",
}

// baseSettings hold for every statement of a connection that Open made.
var baseSettings = clickhouse.BaseSettings().With(wholeResults).With(sameRows).With(sameMeaning).With(wholeWrites).With(clickhouse.Settings{
	// With it, shards and the host that asks them give a constant different types, and cannot match their columns.
	"optimize_redundant_comparisons": "0",
})
