import type { Scope } from '../../../engines/catalog';
import { ARGUMENT_INVALID } from '../../../errors/reasons/calls';
import { INGESTION_UNAVAILABLE } from '../../../errors/reasons/operations';
import { SluiceError } from '../../../errors/sluice-error';
import type { Context } from '../../child';
import { ON_DORIS, ON_MYSQL, ON_POSTGRES, ON_REDIS } from '../../evidence/operation';
import { ALL_STATISTICS, POSTGRES_12 } from '../../evidence/probes';
import { among } from '../../evidence/records';
import { gather } from '../../evidence/sources';
import { admitScope } from '../../evidence/subjects';
import { partsOf } from '../../lineage/flows';
import { DORIS_JOBS, LOADS_READABLE } from './doris';
import type { Job, JobSources } from './job';
import { JOBS_READABLE, MYSQL_JOBS } from './mysql';
import { POSTGRES_JOBS } from './postgres';
import { REDIS_JOBS, STREAMS_READABLE } from './redis';

/** What both children on ingestion need of each engine. */
export const JOB_ENGINES = [
  { ...ON_POSTGRES, name: 'copy_and_replication', probes: [POSTGRES_12, ALL_STATISTICS], sources: POSTGRES_JOBS },
  { ...ON_MYSQL, name: 'channels_and_events', probes: [JOBS_READABLE], sources: MYSQL_JOBS },
  { ...ON_DORIS, name: 'load_jobs', probes: [LOADS_READABLE], sources: DORIS_JOBS },
  { ...ON_REDIS, name: 'consumer_groups', probes: STREAMS_READABLE, sources: REDIS_JOBS },
];

interface Wanted extends Scope {
  job_types?: string[];
  table?: string;
}

/** Newest first. */
export async function jobsOf(context: Context, all: JobSources, wanted: Wanted): Promise<Job[]> {
  const { job_types, table } = wanted;
  admitScope(context, wanted);
  const sources = all.filter(([types]) => among(job_types, ...types));
  if (sources.length === 0) {
    const hint = `Its job_types: ${all.map(([types]) => types[0]).join(', ')}.`;
    throw new SluiceError(ARGUMENT_INVALID, `${context.database.server.product} has no such jobs.`, { hint });
  }
  const jobs = await gather(
    context,
    INGESTION_UNAVAILABLE,
    sources.map(
      ([, read]) =>
        () =>
          read(context, wanted),
    ),
  );
  // Doris's two kinds of job come from one listing. Elsewhere a second type is Doris's word for the first.
  const ofType = (job: Job) => context.database.server.engine !== 'doris' || among(job_types, job.fields.job_type);
  const timeOf = ({ fields }: Job) => String(fields.create_time ?? fields.start_time ?? '');
  return jobs
    .filter((job) => ofType(job) && (table === undefined || job.feeds(table) || job.feeds(partsOf(table).at(-1) ?? table)))
    .sort((a, b) => timeOf(b).localeCompare(timeOf(a), 'en'));
}
