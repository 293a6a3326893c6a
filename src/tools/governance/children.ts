import type { Child } from '../child';
import { analyzeColumns } from './analyze-columns';
import { analyzeDataAccessPatterns } from './analyze-data-access-patterns';
import { analyzeKeyspace } from './analyze-keyspace';
import { analyzeTableStorage } from './analyze-table-storage';
import { getAuthMappingStatus } from './get-auth-mapping-status';
import { getLineageCapabilityStatus } from './get-lineage-capability-status';
import { getRecentAuditLogs } from './get-recent-audit-logs';
import { listAiResources } from './list-ai-resources';
import { listUdfs } from './list-udfs';
import { traceColumnLineage } from './trace-column-lineage';

export const CHILDREN: readonly Child[] = [
  analyzeColumns,
  analyzeTableStorage,
  getLineageCapabilityStatus,
  traceColumnLineage,
  analyzeDataAccessPatterns,
  getRecentAuditLogs,
  listUdfs,
  getAuthMappingStatus,
  analyzeKeyspace,
  listAiResources,
];
