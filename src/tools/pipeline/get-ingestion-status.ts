import * as z from 'zod';
import { database, distinct, name, table } from '../arguments';
import { livePage } from '../evidence/live-page';
import { defineOperation } from '../evidence/operation';
import { among, fields } from '../evidence/records';
import { listOf, paging } from '../lists';
import { JOB_ENGINES, jobsOf } from './jobs/engines';

const jobType = z.enum([
  'batch_load',
  'stream_load',
  'routine_load',
  'insert_job',
  'continuous_load',
  'copy',
  'subscription',
  'replication_slot',
  'replication_channel',
  'event',
  'consumer_group',
]);

const input = z.strictObject({
  job_types: distinct(jobType).optional(),
  database,
  table: table.optional(),
  states: distinct(name).optional(),
  ...paging,
});

export const getIngestionStatus = defineOperation({
  name: 'get_ingestion_status',
  title: 'Ingestion',
  description: 'Loads, replication and scheduled jobs, with their state and lag.',
  input,
  output: listOf(fields),
  variants: JOB_ENGINES.map(({ sources, ...variant }) => ({
    ...variant,
    async run(args: z.output<typeof input>, context) {
      const jobs = (await jobsOf(context, sources, args)).map((job) => job.fields);
      const items = jobs.filter((job) => among(args.states, job.state));
      return livePage(items, args);
    },
  })),
});
