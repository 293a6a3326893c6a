import { TASKS_UNAVAILABLE } from '../../../errors/reasons/operations';
import type { Context } from '../../child';
import { amounts, pick, textOf } from '../../evidence/records';
import { pairsIn, readEveryNode } from '../../evidence/redis';
import type { Task } from './blocking';

const STATES = [
  ['b', 'blocked'],
  ['x', 'in transaction'],
  ['P', 'subscribed'],
  ['O', 'monitoring'],
] as const;

/** Redis runs one command at a time, so its tasks are its clients. Those that wait come first. */
export async function redisClients(context: Context): Promise<Task[]> {
  const nodes = await readEveryNode(context, TASKS_UNAVAILABLE, 'CLIENT', 'LIST');
  const tasks = nodes.flatMap(({ address, reply }) =>
    String(reply)
      .trim()
      .split('\n')
      .flatMap((line): Task[] => {
        const client = pairsIn(line, ' ');
        const { flags = '', cmd, idle } = client;
        if (/[SM]/.test(flags) || (cmd === 'client|list' && idle === '0')) return [];
        const state = STATES.find(([flag]) => flags.includes(flag))?.[1] ?? (idle === '0' ? 'active' : 'idle');
        const fields = {
          ...(nodes.length > 1 && { node: address }),
          ...pick(client, 'user database:db address:addr command:cmd'),
          application: textOf(client.name),
          state,
          ...amounts(client, 'idle_seconds:idle age_seconds:age memory_bytes:tot-mem'),
        };
        return [{ id: String(client.id), types: ['query'], fields }];
      }),
  );
  return tasks.sort((a, b) => Number(a.fields.state === 'idle') - Number(b.fields.state === 'idle'));
}
