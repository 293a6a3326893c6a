import { words } from '../words';

/** Built-in and contrib functions that are refused on sight, with what they do. The server's catalog judges all others. */
const REFUSED: readonly [why: string, names: RegExp][] = [
  [
    'reaches files on the server',
    /^(pg_(read_(binary_)?file(_old)?|stat_file|ls_\w+|file_(write|rename|unlink|sync|read|length)|logdir_ls)|lo_(import|export))$/,
  ],
  ['reads files that hold secrets', /^pg_(hba_file_rules|ident_file_mappings|show_all_file_settings)$/],
  ['reads raw storage', /^(get_raw_page|bt_page_items|pg_get_wal_(block|records?)_info|pg_logical_slot_\w+)$/],
  [
    'runs SQL that cannot be checked',
    /^((query|cursor|table|schema|database)_to_xml(schema|_and_xmlschema)?|crosstab[234]?|connectby|xpath_table|ts_stat|ts_rewrite)$/,
  ],
  ['reaches another server', /^(dblink(_\w+)?|xslt_process|postgres_fdw_disconnect(_all)?)$/],
  ['changes a setting', /^(set_config|setseed|set_limit|isn_weak)$/],
  ['changes a sequence', /^(nextval|setval|pg_nextoid)$/],
  ['takes a transaction id', /^(txid_current|pg_current_xact_id|pg_export_snapshot)$/],
  ['takes or releases a lock', /^pg_(try_)?advisory_\w+$/],
  ['only waits', /^pg_sleep(_for|_until)?$/],
  ['changes a large object', /^(lo_(creat|create|from_bytea|open|put|truncate(64)?|unlink)|lowrite)$/],
  ['signals other sessions', /^pg_((cancel|terminate)_backend|notify|log_backend_memory_contexts)$/],
  [
    'changes replication or the log',
    /^pg_((create|copy|drop|sync)_\w*replication_slots?|replication_(slot_advance|origin_(?!oid$)\w+)|logical_emit_message)$/,
  ],
  [
    'changes the state of the server',
    /^pg_(reload_conf|rotate_logfile\w*|promote|switch_(wal|xlog)|(start|stop)_backup|backup_(start|stop)|create_restore_point)$/,
  ],
  ['changes the state of the server', /^pg_((wal|xlog)_replay_(pause|resume)|log_standby_snapshot|import_system_collations)$/],
  ['changes statistics', /^pg_(stat_(statements_)?reset\w*|(clear|restore)_(attribute|relation)_stats)$/],
  [
    'changes storage or caches',
    /^(brin_(de)?summarize_\w+|gin_clean_pending_list|heap_force_\w+|pg_(truncate_visibility_map|prewarm|buffercache_evict\w*))$/,
  ],
  ['changes the state of the server', /^(autoprewarm_\w+|binary_upgrade_\w+|pg_extension_config_dump)$/],
];

const ANY_REFUSED = new RegExp(REFUSED.map(([, names]) => names.source).join('|'));

/** A pattern for those that the server's own rights would stop, if the account were not a superuser. */
export const NEEDING_RIGHTS = REFUSED.filter(([why]) => /files|storage|signals|replication|state of|statistics/.test(why))
  .map(([, names]) => names.source.slice(1, -1))
  .join('|');

export function whyRefused(name: string): string | undefined {
  return ANY_REFUSED.test(name) ? REFUSED.find(([, names]) => names.test(name))?.[0] : undefined;
}

/** Built-in and extension functions that are VOLATILE only because they report something that changes. */
export const HARMLESS_VOLATILE = words(`
  array_sample array_shuffle clock_timestamp current_query gen_random_bytes gen_random_uuid gen_salt normal_rand random
  random_normal timeofday uuid_generate_v1 uuid_generate_v1mc uuid_generate_v4 uuidv4 uuidv7 currval lastval
  pgp_pub_encrypt pgp_pub_encrypt_bytea pgp_sym_encrypt pgp_sym_encrypt_bytea
  pg_database_size pg_indexes_size pg_relation_size pg_table_size pg_tablespace_size pg_total_relation_size pg_relpages
  pg_partition_ancestors pg_partition_tree pg_sequence_last_value pg_get_sequence_data pg_freespace pg_visibility_map_summary
  pg_blocking_pids pg_safe_snapshot_blocking_pids pg_lock_status pg_prepared_xact pg_notification_queue_usage pg_jit_available
  pg_is_in_recovery pg_is_wal_replay_paused pg_get_wal_replay_pause_state pg_current_wal_flush_lsn pg_current_wal_insert_lsn
  pg_current_wal_lsn pg_last_wal_receive_lsn pg_last_wal_replay_lsn pg_last_xact_replay_timestamp pg_last_committed_xact
  pg_xact_commit_timestamp pg_xact_commit_timestamp_origin pg_xact_status txid_status pg_get_wait_events
  pg_control_checkpoint pg_control_init pg_control_recovery pg_control_system pg_collation_actual_version
  pg_database_collation_actual_version pg_stat_statements pg_stat_statements_info pg_stat_get_io pg_stat_get_backend_io
  pg_stat_get_backend_wal pg_stat_have_stats pg_buffercache_summary pg_buffercache_usage_counts
  pgstattuple pgstattuple_approx pgstatindex pgstatginindex pgstathashindex ssl_cipher ssl_is_used ssl_version
  ssl_client_cert_present ssl_client_dn ssl_client_dn_field ssl_client_serial ssl_issuer_dn ssl_issuer_field fips_mode
  pg_buffercache_pages pg_get_shmem_allocations pg_get_loaded_modules pg_get_multixact_members pg_get_aios
  pg_get_wal_resource_managers pg_get_wal_summarizer_state pg_available_wal_summaries pg_stat_get_recovery_prefetch
  pg_show_replication_origin_status postgres_fdw_get_connections timezone pg_is_in_backup pg_is_xlog_replay_paused
  pg_current_xlog_location pg_current_xlog_flush_location pg_current_xlog_insert_location pg_last_xlog_receive_location
  pg_last_xlog_replay_location
`);
