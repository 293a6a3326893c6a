import { DOMAINS } from '../../tools/domains';
import { REQUEST_JSON_SCHEMA } from '../../tools/schemas';
import { childScope } from '../../tools/scopes';
import { exactScopes, fullScopes } from '../auth/scopes';
import type { Edition } from '../edition';
import { outward, toDorisEnvelope } from './envelope';
import { DORIS_PROMPTS } from './prompts';
import { dorisResources } from './resources';

/** The children of Doris MCP Server 1.0. The others are hidden as if by scope, so that no hint names them either. */
const CHILDREN = new Set(
  `list_catalogs list_databases list_tables get_table_context get_table_size
  execute_query explain_query get_query_profile diagnose_query_performance list_slow_queries get_adbc_connection_info
  execute_adbc_query
  get_cluster_overview list_cluster_nodes list_active_tasks get_monitoring_metrics get_memory_stats get_cache_status
  get_compaction_status get_workload_group_status get_compute_group_status analyze_resource_growth get_runtime_capabilities
  get_ingestion_status diagnose_ingestion get_materialized_view_status monitor_data_freshness analyze_data_dependencies
  search_data preview_text_analysis inspect_search_indexes diagnose_search_query
  analyze_columns analyze_table_storage get_lineage_capability_status trace_column_lineage analyze_data_access_patterns
  get_recent_audit_logs list_udfs get_auth_mapping_status
  inspect_external_catalog inspect_lakehouse_table inspect_variant_column
  list_semantic_models get_semantic_model_summary get_semantic_context get_semantic_mapping_status list_metricflow_models
  get_metricflow_status list_metricflow_metrics get_metricflow_group_bys list_metricflow_saved_queries
  get_metricflow_dimension_values compile_metricflow_query execute_metricflow_query`.split(/\s+/),
);

export const dorisChildScopes = () =>
  DOMAINS.flatMap((domain) =>
    domain.children.filter(({ name }) => CHILDREN.has(name)).map((child) => childScope('call', domain, child)),
  );

export const inward = (name: string) => name.replace(/^(child:\w+:)?doris_/, '$1db_');

const envelopeSchema = (mode: string, ...required: string[]) => ({
  properties: { mode: { const: mode } },
  required: ['mode', 'domain', ...required],
});

export function dorisEdition(pageSize: number, modelsForOAuth: boolean): Edition {
  const { connection, ...properties } = REQUEST_JSON_SCHEMA.properties;
  const inputSchema = { type: 'object', properties, additionalProperties: false } as const;
  const outputSchema = {
    type: 'object',
    oneOf: [
      envelopeSchema('manifest', 'manifest_version', 'generated_at', 'children'),
      envelopeSchema('result', 'child_tool', 'data', 'metadata', 'warnings'),
      envelopeSchema('error', 'error'),
    ],
  } as const;
  return {
    outward,
    inward,
    present(answer) {
      const envelope = toDorisEnvelope(answer.envelope);
      return { envelope, text: JSON.stringify(envelope) };
    },
    inputSchema,
    outputSchema,
    scopes: exactScopes([...fullScopes().filter((scope) => !scope.startsWith('child:')), ...dorisChildScopes()]),
    resources: dorisResources(modelsForOAuth),
    prompts: DORIS_PROMPTS,
    pageSize,
    serviceName: 'doris-mcp-server',
    paths: ['/mcp', '/mcp/legacy'],
    healthPath: '/health',
    databaseWord: 'doris',
    toleratesPlainHttp: true,
  };
}
