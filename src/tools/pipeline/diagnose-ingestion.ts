import * as z from 'zod';
import { ARGUMENT_INVALID } from '../../errors/reasons/calls';
import { SluiceError } from '../../errors/sluice-error';
import { database, name, table } from '../arguments';
import type { Context } from '../child';
import { findings, type Finding } from '../evidence/findings';
import { defineOperation, runPart } from '../evidence/operation';
import { among, fields, type Fields } from '../evidence/records';
import { optional, warn } from '../evidence/sources';
import { dorisEvents } from '../governance/audit/doris';
import { analyzeDataDependencies } from './analyze-data-dependencies';
import { JOB_ENGINES, jobsOf } from './jobs/engines';
import { hasCompleted, hasFailed, isRunning, type JobSources } from './jobs/job';
import { monitorDataFreshness } from './monitor-data-freshness';

const MOST_JOBS = 50;

const input = z.strictObject({
  job_id: name.optional().describe('Id, label or name'),
  database,
  table: table.optional(),
  time_column: name.optional(),
  window_minutes: z.int().min(1).max(43_200).optional().describe('Of audit events; default 60'),
  include_dependencies: z.boolean().optional(),
});

type Arguments = z.output<typeof input>;

export const diagnoseIngestion = defineOperation({
  name: 'diagnose_ingestion',
  title: 'Diagnose ingestion',
  description: 'Why a job or a table gets no data. Give job_id or table.',
  input,
  output: z.looseObject({ summary: fields, jobs: z.array(fields), findings }),
  variants: JOB_ENGINES.map(({ sources, ...variant }) => ({
    ...variant,
    name: 'deterministic_ingestion_diagnosis',
    run: (args: Arguments, context: Context) => diagnose(sources, args, context),
  })),
});

async function diagnose(sources: JobSources, args: Arguments, context: Context) {
  const { job_id, database, table, time_column, window_minutes = 60, include_dependencies = true } = args;
  if (job_id === undefined && table === undefined) {
    throw new SluiceError(ARGUMENT_INVALID, 'Give job_id or table.', { hint: 'get_ingestion_status lists the jobs.' });
  }
  const all = await jobsOf(context, sources, { database, table: job_id === undefined ? table : undefined });
  const jobs = all.filter(({ fields }) => job_id === undefined || among([job_id], fields.job_id, fields.label, fields.name));
  if (jobs.length === 0) warn(context, 'No job matches. get_ingestion_status lists the jobs.');

  const { engine } = context.database.server;
  const part = <Data>(reading: () => Promise<Data>) =>
    table === undefined || engine === 'redis' ? undefined : optional(context, reading());
  const measured = await part(() =>
    runPart<Fields & { findings: Finding[] }>(monitorDataFreshness, { database, table, time_column }, context),
  );
  const { findings: stale = [], ...freshness } = measured ?? {};
  const upstream = { database, object: table, direction: 'upstream', depth: 2 };
  const dependencies = include_dependencies ? await part(() => runPart(analyzeDataDependencies, upstream, context)) : undefined;
  const mentioned = { window_minutes, ...(table === undefined ? { text: job_id } : { database, table }) };
  const events = engine === 'doris' ? await optional(context, dorisEvents(context, mentioned, MOST_JOBS)) : undefined;

  const findings = [
    ...jobs.flatMap((job) => job.findings.map((finding) => ({ ...finding, job_id: job.fields.job_id }))),
    ...stale,
  ];
  const count = (test: (state: unknown) => boolean) => jobs.filter((job) => test(job.fields.state)).length;
  const troubledFirst = jobs.toSorted((a, b) => Math.sign(b.findings.length) - Math.sign(a.findings.length));
  return {
    scope: {
      job_id: job_id ?? null,
      database: database ?? context.database.server.database ?? null,
      table: table ?? null,
      window_minutes,
    },
    summary: {
      matched_jobs: jobs.length,
      failed_jobs: count(hasFailed),
      running_jobs: count(isRunning),
      completed_jobs: count(hasCompleted),
      finding_count: findings.length,
    },
    jobs: troubledFirst.slice(0, MOST_JOBS).map((job) => job.fields),
    freshness: measured ? freshness : null,
    dependencies: dependencies ?? null,
    recent_audit_events: (events ?? []).map(({ observed_at, event_id, operation, referenced_objects }) => ({
      observed_at,
      query_id: event_id,
      operation,
      referenced_objects,
    })),
    findings,
    truncated: jobs.length > MOST_JOBS,
  };
}
