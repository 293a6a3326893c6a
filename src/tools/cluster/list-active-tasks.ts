import * as z from 'zod';
import { distinct, name } from '../arguments';
import type { Context } from '../child';
import { findings } from '../evidence/findings';
import { livePage } from '../evidence/live-page';
import { defineOperation, ON_DORIS, ON_MYSQL, ON_POSTGRES, ON_REDIS } from '../evidence/operation';
import { ALL_STATISTICS, POSTGRES_12, PROCESS_RIGHT, wanted } from '../evidence/probes';
import { among, fields } from '../evidence/records';
import { commandProbe } from '../evidence/redis';
import { isOpen } from '../evidence/subjects';
import { listOf, paging } from '../lists';
import { blockingTree, taskFindings, type Task } from './tasks/blocking';
import { CURRENT_QUERIES_READABLE, dorisTasks, TASK_VIEWS_READABLE } from './tasks/doris';
import { mysqlTasks } from './tasks/mysql';
import { postgresTasks } from './tasks/postgres';
import { redisClients } from './tasks/redis';

const input = z.strictObject({
  task_types: distinct(z.enum(['query', 'compaction']))
    .optional()
    .describe('Default query'),
  states: distinct(name).optional(),
  ...paging,
});

const ALL_SESSIONS = wanted(PROCESS_RIGHT, "Only this account's own sessions are seen.");

export const listActiveTasks = defineOperation({
  name: 'list_active_tasks',
  title: 'Active tasks',
  description: 'What runs now, its progress and waits, and who blocks whom.',
  input,
  output: listOf(fields).extend({ blocking_tree: z.array(fields), findings }),
  variants: [
    { ...ON_POSTGRES, name: 'activity_and_locks', probes: [POSTGRES_12, ALL_STATISTICS], run: listing(postgresTasks) },
    { ...ON_MYSQL, name: 'processlist_and_locks', probes: [ALL_SESSIONS], run: listing(mysqlTasks) },
    {
      ...ON_DORIS,
      name: 'unified_task_progress',
      versions: ['>=4.1.1'],
      probes: [CURRENT_QUERIES_READABLE],
      run: listing(dorisTasks),
    },
    { ...ON_DORIS, name: 'legacy_task_views', probes: [TASK_VIEWS_READABLE], run: listing(dorisTasks) },
    { ...ON_REDIS, name: 'client_list', probes: [commandProbe('CLIENT', 'LIST')], run: listing(redisClients) },
  ],
});

function listing(tasksOf: (context: Context, types: string[]) => Promise<Task[]>) {
  return async ({ task_types = ['query'], states, ...page }: z.output<typeof input>, context: Context) => {
    // A blocker in a closed database still shows in the tree, as a bare id.
    const tasks = (await tasksOf(context, task_types)).filter(({ fields }) =>
      isOpen(context, fields.database ?? fields.db, fields.catalog),
    );
    const items = tasks
      .filter((task) => task.types.some((type) => task_types.includes(type)))
      .filter((task) => among(states, task.fields.state, task.fields.query_status, task.fields.status, task.fields.command))
      .map(({ types, id, fields, blockedBy }) => ({
        task_type: types[0],
        task_id: id,
        ...fields,
        ...(blockedBy && { blocked_by: blockedBy }),
      }));
    return { ...livePage(items, page), blocking_tree: blockingTree(tasks), findings: taskFindings(tasks) };
  };
}
