import type { Domain } from '../child';
import { getMaterializedViewStatus } from './get-materialized-view-status';

export const pipelineDomain: Domain = {
  name: 'db_pipeline',
  title: 'Database Pipelines',
  summary: 'Data flow.',
  icon: 'git-merge',
  children: [getMaterializedViewStatus],
};
