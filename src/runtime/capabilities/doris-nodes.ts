import compare from 'semver/functions/compare';
import { nodeVersions, type NodeVersions } from '../../engines/doris/nodes';
import { words } from '../../sql/words';
import type { Connection } from '../connection';
import type { Database } from '../database';
import { probeTimeout } from './probe';
import type { Freshness } from './snapshot';

const LIFETIME_MS = 300_000;

/** The children that BEs or several FEs take part in. Every other child depends on the master FE's version alone. */
export const SPANNING_CHILDREN = words(`
  get_cluster_overview list_cluster_nodes list_active_tasks get_monitoring_metrics get_memory_stats get_cache_status
  get_compaction_status get_workload_group_status get_compute_group_status analyze_resource_growth get_ingestion_status
  diagnose_ingestion get_materialized_view_status monitor_data_freshness search_data preview_text_analysis diagnose_search_query
  analyze_columns analyze_table_storage get_lineage_capability_status trace_column_lineage get_auth_mapping_status
  inspect_lakehouse_table inspect_variant_column
`);

const known = new WeakMap<Connection, { at: number; versions: Promise<NodeVersions | undefined> }>();

/** Read at first use, and again for a manifest once it is old, or while a rolling upgrade keeps children unavailable. */
export async function clusterVersions(database: Database, freshness: Freshness, spanning: boolean) {
  const { connection } = database;
  const entry = known.get(connection);
  const versions = await entry?.versions;
  const age = entry ? Date.now() - entry.at : Infinity;
  const due = freshness === 'current' ? age > LIFETIME_MS : !entry;
  const doubtful = freshness !== 'any' && age > 1000 && (versions ? versions.mixed && spanning : freshness === 'current');
  if ((due || doubtful) && known.get(connection) === entry) {
    const reading = nodeVersions(database.shared().reader({}, probeTimeout(database))).catch(() => versions);
    known.set(connection, { at: Date.now(), versions: reading });
  }
  return known.get(connection)!.versions;
}

export function detectedVersions({ master, followers, backends }: NodeVersions): Record<string, string[]> {
  const roles = Object.entries({ master_fe: master ? [master] : [], follower_fe: followers, be: backends });
  return Object.fromEntries(roles.filter(([, versions]) => versions.length > 0));
}

export function distinctVersions(nodes: NodeVersions): string[] {
  const all = Object.values(detectedVersions(nodes)).flat();
  return [...new Set(all)].filter((version) => version !== 'unknown').sort(compare);
}
