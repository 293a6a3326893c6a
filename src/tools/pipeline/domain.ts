import type { Domain } from '../child';
import { analyzeDataDependencies } from './analyze-data-dependencies';
import { diagnoseIngestion } from './diagnose-ingestion';
import { getIngestionStatus } from './get-ingestion-status';
import { getMaterializedViewStatus } from './get-materialized-view-status';
import { monitorDataFreshness } from './monitor-data-freshness';

export const pipelineDomain: Domain = {
  name: 'db_pipeline',
  title: 'Database Pipelines',
  summary: 'Data flow.',
  icon: 'git-merge',
  children: [getIngestionStatus, diagnoseIngestion, getMaterializedViewStatus, monitorDataFreshness, analyzeDataDependencies],
};
