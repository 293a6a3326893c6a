import type { Child } from '../child';
import { analyzeResourceGrowth } from './analyze-resource-growth';
import { getCacheStatus } from './get-cache-status';
import { getClusterOverview } from './get-cluster-overview';
import { getCompactionStatus } from './get-compaction-status';
import { getComputeGroupStatus } from './get-compute-group-status';
import { getMemoryStats } from './get-memory-stats';
import { getMonitoringMetrics } from './get-monitoring-metrics';
import { getRuntimeCapabilities } from './get-runtime-capabilities';
import { getWorkloadGroupStatus } from './get-workload-group-status';
import { listActiveTasks } from './list-active-tasks';
import { listClusterNodes } from './list-cluster-nodes';

export const CHILDREN: readonly Child[] = [
  getClusterOverview,
  listClusterNodes,
  listActiveTasks,
  getMonitoringMetrics,
  getMemoryStats,
  getCacheStatus,
  getCompactionStatus,
  getWorkloadGroupStatus,
  getComputeGroupStatus,
  analyzeResourceGrowth,
  getRuntimeCapabilities,
];
