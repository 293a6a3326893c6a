import type { Scope } from '../../../engines/catalog';
import type { Context } from '../../child';
import { rule, type Finding } from '../../evidence/findings';
import type { Fields } from '../../evidence/records';

export interface Job {
  fields: Fields & { job_type: string; job_id: string; state: string | null };
  /** Whether it writes, or may write, to a table of this bare name. */
  feeds(table: string): boolean;
  findings: Finding[];
}

/** Where an engine's jobs are read, by their type. */
export type JobSources = readonly [types: string[], read: (context: Context, scope: Scope) => Promise<Job[]>][];

export const UNHEALTHY = rule('INGESTION_JOB_NOT_HEALTHY', 'high', 'The job is not bringing data in');
export const FAILURES = rule('INGESTION_TASK_FAILURES_RECORDED', 'medium', 'Some runs of the job failed');
export const BEHIND = rule('INGESTION_LAG_RECORDED', 'medium', 'The job is behind its source');

export const hasFailed = (state: unknown) => /^(cancell?ed|fail(ed)?|paused|stopped|error|lost)$/.test(String(state));
export const isRunning = (state: unknown) =>
  /^(pending|etl|loading|running|need_schedule|waiting_txn|initializing|active|enabled|lagging)$/.test(String(state));
export const hasCompleted = (state: unknown) => /^(finished|success|visible|succeeded)$/.test(String(state));
