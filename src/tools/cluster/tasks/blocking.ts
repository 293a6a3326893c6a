import { rule, type Finding } from '../../evidence/findings';
import { amount, type Fields } from '../../evidence/records';

export interface Task {
  id: string;
  types: ('query' | 'compaction')[];
  fields: Fields;
  blockedBy?: string[];
  /** The statement with which a person would end it. */
  end?: string;
}

const LONG_SECONDS = 300;
const BLOCKER = rule('BLOCKING_SESSION', 'high', 'The session holds a lock that others wait for');
const LEFT_OPEN = rule('IDLE_TRANSACTION', 'medium', 'A transaction was left open, which keeps locks and old row versions');
const LONG_RUNNING = rule('LONG_RUNNING_QUERY', 'low', 'The statement has run for minutes');

interface Branch extends Fields {
  task_id: string;
  blocks: Branch[];
}

/** Each waiter appears once, as near to a root as it can. A deadlock has no root, so one of its members stands as one. */
export function blockingTree(tasks: readonly Task[]): Branch[] {
  const waitersOf = new Map<string, string[]>();
  for (const { id, blockedBy = [] } of tasks) {
    for (const blocker of blockedBy) (waitersOf.get(blocker) ?? waitersOf.set(blocker, []).get(blocker)!).push(id);
  }
  const waiting = new Set([...waitersOf.values()].flat());
  const placed = new Set<string>();
  const place = (task_id: string): Branch => (placed.add(task_id), { task_id, blocks: [] });
  const roots: Branch[] = [];
  for (const id of [...waitersOf.keys()].sort((a, b) => Number(waiting.has(a)) - Number(waiting.has(b)))) {
    if (placed.has(id)) continue;
    roots.push(place(id));
    const queue = roots.slice(-1);
    for (const branch of queue) {
      branch.blocks = (waitersOf.get(branch.task_id) ?? []).filter((waiter) => !placed.has(waiter)).map(place);
      queue.push(...branch.blocks);
    }
  }
  return roots;
}

export function taskFindings(tasks: readonly Task[]): Finding[] {
  const below = (branch: Branch): number => branch.blocks.reduce((count, waiter) => count + 1 + below(waiter), 0);
  const blockers = blockingTree(tasks).flatMap((root) => {
    const { fields = {}, end } = tasks.find((task) => task.id === root.task_id) ?? {};
    const direct = tasks.filter((task) => task.blockedBy?.includes(root.task_id)).length;
    const evidence = {
      waiting: Math.max(below(root), direct),
      state: fields.state,
      transaction_seconds: fields.transaction_seconds,
    };
    const fix = end
      ? `Have it commit or roll back, or end it: ${end}`
      : 'It is a prepared transaction, or a session that is not shown. Have it end.';
    return BLOCKER(true, root.task_id, evidence, fix);
  });
  const others = tasks.flatMap(({ id, types, end, fields: { state, duration_seconds } }) => {
    if (!end || (amount(duration_seconds) ?? 0) < LONG_SECONDS || types[0] !== 'query') return [];
    const kind = String(state).startsWith('idle') ? LEFT_OPEN : LONG_RUNNING;
    return kind(state !== 'idle', id, { duration_seconds }, `If that is not meant: ${end}`);
  });
  return [...blockers, ...others];
}
