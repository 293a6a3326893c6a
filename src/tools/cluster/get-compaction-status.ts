import * as z from 'zod';
import { database, name, schema } from '../arguments';
import { findings } from '../evidence/findings';
import { defineOperation, ON_DORIS, ON_MYSQL, ON_POSTGRES } from '../evidence/operation';
import { POSTGRES_12, PROCESS_RIGHT, TRACK_COUNTS } from '../evidence/probes';
import { paging } from '../lists';
import { trackedCompactions, TRACKER_READABLE } from './compaction/doris';
import { mysqlPurge } from './compaction/mysql';
import { postgresVacuum } from './compaction/postgres';

const input = z.strictObject({
  database,
  schema,
  table: name.optional().describe('Part of a name'),
  state: name.optional(),
  ...paging,
});

export type CompactionArguments = z.output<typeof input>;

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
  ],
});
