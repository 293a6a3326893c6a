import { foldedName, isSymbol, type Token } from '../mysql/tokens';
import { refusal } from '../refusal';
import { words } from '../words';
import { lex } from './lexer';

/** Settings that only steer planning and execution. None sets a time, memory or row limit, or changes how text is parsed. */
const TUNABLE = words(`
  batch_size broadcast_row_count_limit broadcast_right_table_scale_factor auto_broadcast_join_threshold be_number_for_test
  parallel_fragment_exec_instance_num parallel_pipeline_task_num parallel_exchange_instance_num num_scanner_threads
  parallel_scan_max_scanners_count parallel_scan_min_rows_per_scanner colocate_max_parallel_num file_split_size
  disable_join_reorder disable_colocate_plan disable_nereids_rules disable_nereids_expression_rules disable_file_cache
  disable_streaming_preaggregations enable_nereids_rules enable_nereids_distribute_planner enable_cost_based_join_reorder
  enable_bucket_shuffle_join enable_bucket_shuffle_downgrade enable_colocate_scan enable_bushy_tree enable_dphyp_optimizer
  enable_left_zig_zag max_join_number_bushy_tree max_table_count_use_cascades_join_reorder prefer_join_method
  enable_pipeline_engine enable_pipeline_x_engine enable_vectorized_engine enable_local_exchange enable_local_shuffle
  enable_local_merge_sort enable_parallel_scan enable_shared_scan ignore_storage_data_distribution force_to_local_shuffle
  enable_projection enable_fold_constant_by_be debug_skip_fold_constant enable_common_expr_pushdown enable_function_pushdown
  enable_common_expr_pushdown_for_inverted_index enable_push_down_no_group_agg enable_count_on_index_pushdown
  enable_inverted_index_query enable_inverted_index_query_cache enable_match_without_inverted_index enable_no_need_read_data_opt
  inverted_index_skip_threshold inverted_index_conjunction_opt_threshold inverted_index_max_expansions
  runtime_filter_mode runtime_filter_type runtime_filter_max_in_num enable_runtime_filter_prune enable_sync_runtime_filter_size
  enable_runtime_filter_partition_prune expand_runtime_filter_by_inner_join topn_opt_limit_threshold topn_filter_ratio
  topn_lazy_materialization_threshold enable_two_phase_read_opt push_topn_to_agg enable_sort_spill enable_agg_spill
  enable_cte_materialize inline_cte_referenced_threshold enable_materialized_view_rewrite enable_materialized_view_nest_rewrite
  enable_materialized_view_union_rewrite enable_sync_mv_cost_based_rewrite enable_sql_cache enable_query_cache enable_page_cache
  enable_file_cache enable_condition_cache enable_partition_topn enable_distinct_streaming_aggregation agg_phase
  enable_share_hash_table_for_broadcast_join enable_short_circuit_query enable_parquet_lazy_materialization
  enable_orc_lazy_materialization enable_stats forbid_unknown_col_stats enable_profile profile_level enable_decimal256
  enable_agg_state hnsw_ef_search hnsw_check_relative_distance hnsw_bounded_queue ivf_nprobe ignore_shape_nodes
  rewrite_or_to_in_predicate_threshold enable_rewrite_element_at_to_slot enable_prune_nested_column
  max_instance_num max_scan_key_num max_pushdown_conditions_per_column force_sort_algorithm use_serial_exchange use_fix_replica
  enable_binary_search_filtering_partitions partition_pruning_expand_threshold max_join_number_of_reorder dphyper_limit
  runtime_filter_wait_time_ms runtime_filter_wait_infinitely use_rf_default enable_parallel_result_sink enable_hive_sql_cache
  enable_streaming_agg_hash_join_force_passthrough enable_broadcast_join_force_passthrough enable_left_semi_direct_return_opt
  enable_single_distinct_column_opt enable_hbo_optimization nth_optimized_plan nereids_cbo_penalty_factor cte_inline_mode
  cbo_cpu_weight cbo_mem_weight cbo_net_weight enable_fold_nondeterministic_fn enable_ext_func_pred_pushdown
  global_partition_topn_threshold optimize_index_scan_parallelism enable_local_shuffle_planner enable_inverted_index_wand_query
  enable_parquet_filter_by_min_max enable_parquet_filter_by_bloom_filter enable_orc_filter_by_min_max query_cache_force_refresh
  use_one_phase_agg_for_group_concat_with_order enable_short_circuit_query_access_column_store dry_run_query
  fragment_transmission_compression_codec check_overflow_for_decimal enable_strict_cast
`);

/** Keeping to the current parser is the reading that was judged; falling back to the older one is not. */
const ONLY_AS = new Map([
  ['enable_fallback_to_original_planner', 'false'],
  ['enable_nereids_planner', 'true'],
]);

/** The planner applies rights, row policies and the row limit by rules, which a rule list could switch off. */
const PROTECTING_RULE = /privilege|policy|default_limit/;

const LIMITS_HINT = 'SET_VAR may tune planning and execution only. Use timeout_ms and max_rows for limits.';

export function judgeHint(text: string, hint: Token): void {
  const inside = hint.value.slice(hint.value.indexOf('+') + 1, -2);
  const { tokens, unclosed } = lex(inside);
  // The older parser reads a hint as ordinary tokens, so any of these could move its end.
  if (unclosed !== undefined || /[;\\#]|--/.test(inside)) {
    throw refusal(text, hint.start, 'an open quote, a comment, a backslash or a semicolon in a hint');
  }
  const plain = (token?: Token) => foldedName(token) ?? token?.value.replace(/^['"]|['"]$/g, '').toLowerCase();
  for (let at = 0; at < tokens.length; at++) {
    const name = plain(tokens[at])!;
    if (/max_execution_time|resource_group/.test(name)) throw refusal(text, hint.start, `the ${name} hint can lift a limit`);
    if (!name.includes('set_var')) continue;
    for (at += 2; !isSymbol(tokens[at], ')'); at += isSymbol(tokens[at + 3], ',') ? 4 : 3) {
      const setting = plain(tokens[at])?.replace(/^experimental_/, '') ?? '';
      const assigns = isSymbol(tokens[at + 1], '=');
      if (assigns && isSymbol(tokens[at + 2], '-')) at++;
      const allowed = TUNABLE.has(setting) || (ONLY_AS.has(setting) && ONLY_AS.get(setting) === plain(tokens[at + 2]));
      if (!allowed || !assigns || PROTECTING_RULE.test(plain(tokens[at + 2]) ?? ''))
        throw refusal(text, hint.start, `SET_VAR of ${setting.slice(0, 64) || 'nothing'}`, LIMITS_HINT);
    }
  }
}
