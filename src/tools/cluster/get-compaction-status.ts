import * as z from 'zod';
import { database, name, schema } from '../arguments';
import { findings } from '../evidence/findings';
import { defineOperation, ON_DORIS, ON_MYSQL, ON_POSTGRES, ON_REDIS } from '../evidence/operation';
import { caveat, POSTGRES_12, PROCESS_RIGHT, TRACK_COUNTS } from '../evidence/probes';
import { INFO_ALLOWED } from '../evidence/redis';
import { paging } from '../lists';
import { summarisedCompactions, trackedCompactions, TRACKER_READABLE } from './compaction/doris';
import { mysqlPurge } from './compaction/mysql';
import { postgresVacuum } from './compaction/postgres';
import { BE_METRICS } from './metrics/doris';
import { report } from './metrics/node';
import { PERSISTENCE, REDIS_INSTRUMENTS } from './metrics/redis';

const input = z.strictObject({
  database,
  schema,
  table: name.optional().describe('Part of a name'),
  state: name.optional(),
  ...paging,
});

export type CompactionArguments = z.output<typeof input>;

const SUMMARY_ONLY = caveat(
  'legacy_compaction_status_readable',
  "Only the backends' totals are known.",
  'Use Doris 4.0.6, 4.1.1 or later, which list each task.',
);

export const getCompactionStatus = defineOperation({
  name: 'get_compaction_status',
  title: 'Compaction and vacuum',
  description: 'Reclaiming of space: compaction, vacuum, wraparound, purge, persistence.',
  input,
  output: z.looseObject({ mode: z.string(), findings }),
  variants: [
    { ...ON_POSTGRES, name: 'vacuum_statistics', probes: [POSTGRES_12, TRACK_COUNTS], run: postgresVacuum },
    { ...ON_MYSQL, name: 'purge_and_free_space', probes: [PROCESS_RIGHT], run: mysqlPurge },
    {
      ...ON_DORIS,
      name: 'compaction_task_tracker',
      versions: ['>=4.0.6,<4.1.0', '>=4.1.1'],
      probes: [TRACKER_READABLE],
      run: trackedCompactions,
    },
    { ...ON_DORIS, name: 'legacy_compaction_summary', probes: [BE_METRICS, SUMMARY_ONLY], run: summarisedCompactions },
    {
      ...ON_REDIS,
      name: 'persistence_info',
      probes: [INFO_ALLOWED],
      run: async (_, context) => ({
        mode: 'persistence',
        ...report(context, await REDIS_INSTRUMENTS.read(context), PERSISTENCE),
      }),
    },
  ],
});
