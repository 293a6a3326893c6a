import type { Child } from '../child';
import { analyzeDataDependencies } from './analyze-data-dependencies';
import { diagnoseIngestion } from './diagnose-ingestion';
import { getIngestionStatus } from './get-ingestion-status';
import { getMaterializedViewStatus } from './get-materialized-view-status';
import { monitorDataFreshness } from './monitor-data-freshness';

export const CHILDREN: readonly Child[] = [
  getIngestionStatus,
  diagnoseIngestion,
  getMaterializedViewStatus,
  monitorDataFreshness,
  analyzeDataDependencies,
];
