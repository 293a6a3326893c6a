import { failed, invalid, retryable } from '../sluice-error';

const noSource = (name: string, subject: string) => retryable(name, 503, `Every source of ${subject} failed.`);

export const EVIDENCE_UNAVAILABLE = noSource('*_EVIDENCE_UNAVAILABLE', 'the answer');
export const NODES_UNAVAILABLE = noSource('CLUSTER_NODE_METADATA_UNAVAILABLE', 'the list of nodes');
export const TASKS_UNAVAILABLE = noSource('CLUSTER_TASK_METADATA_UNAVAILABLE', 'running tasks');
export const METRICS_UNAVAILABLE = noSource('CLUSTER_METRICS_UNAVAILABLE', 'metrics');
export const MEMORY_UNAVAILABLE = noSource('MEMORY_METRICS_UNAVAILABLE', 'memory figures');
export const CACHE_UNAVAILABLE = noSource('CACHE_METRICS_UNAVAILABLE', 'cache figures');
export const HISTORY_UNAVAILABLE = noSource('RESOURCE_HISTORY_UNAVAILABLE', 'history');
export const INGESTION_UNAVAILABLE = noSource('PIPELINE_INGESTION_EVIDENCE_UNAVAILABLE', 'ingestion jobs');
export const VIEWS_UNAVAILABLE = noSource('PIPELINE_MV_EVIDENCE_UNAVAILABLE', 'materialized views');
export const DEPENDENCIES_UNAVAILABLE = noSource('PIPELINE_DEPENDENCY_EVIDENCE_UNAVAILABLE', 'dependencies');
export const LINEAGE_UNAVAILABLE = noSource('GOVERNANCE_LINEAGE_EVIDENCE_UNAVAILABLE', 'lineage');

export const EVIDENCE_UNSUPPORTED = failed('*_EVIDENCE_UNSUPPORTED', 503, 'The server does not record what was asked for.');
export const NO_NATIVE_LINEAGE = failed('GOVERNANCE_NATIVE_LINEAGE_UNAVAILABLE', 409, 'No store of lineage events is ready.');

export const DATABASE_REQUIRED = invalid('*_DATABASE_REQUIRED', 'The connection has no default database, and none was given.');
export const TABLE_NOT_FOUND = invalid('*_TABLE_NOT_FOUND', 'The table to inspect does not exist.', 404);
export const COLUMN_NOT_FOUND = invalid('*_COLUMN_NOT_FOUND', 'The table has no such column.', 404);
export const CATALOG_NOT_FOUND = invalid('LAKEHOUSE_CATALOG_NOT_FOUND', 'No such catalog or foreign server.', 404);
export const CATALOG_NOT_EXTERNAL = invalid('LAKEHOUSE_CATALOG_NOT_EXTERNAL', "The catalog is the server's own.");
export const FORMAT_UNSUPPORTED = invalid(
  'LAKEHOUSE_TABLE_FORMAT_UNSUPPORTED',
  'The table is not Iceberg, Paimon, Hudi or Delta.',
);
export const VARIANT_NOT_FOUND = invalid('LAKEHOUSE_VARIANT_COLUMN_NOT_FOUND', 'The table has no such column.', 404);
export const COLUMN_NOT_VARIANT = invalid('LAKEHOUSE_COLUMN_NOT_VARIANT', 'The column holds neither VARIANT nor JSON.');
