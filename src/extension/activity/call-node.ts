import { countOf, durationText } from '../amounts';
import { oneLine, tooltipOf } from '../plain-text';
import { icon, type TreeNode } from '../trees/node-tree';
import { statusOf, type LoggedCall, type Status } from './call-log';

export interface CallNode extends TreeNode {
  readonly call: LoggedCall;
}

const ICONS: Readonly<Record<Status, [name: string, color?: string]>> = {
  running: ['loading~spin'],
  ok: ['pass', 'testing.iconPassed'],
  refused: ['shield', 'list.warningForeground'],
  error: ['error', 'list.errorForeground'],
  cancelled: ['debug-stop'],
  lost: ['question'],
};

const READS_SQL = /^db_query\.(execute_query|explain_query|get_query_profile|diagnose_query_performance)$/;

export function callNode(call: LoggedCall, runsHere: boolean): CallNode {
  const { start, end } = call;
  const status = statusOf(call);
  const child = start.child.split('.').at(-1)!;
  const source = start.surface === 'editor' ? 'you' : start.surface;
  const figures = [end?.row_count !== undefined && countOf(end.row_count, 'row'), end && durationText(end.duration_ms)];
  const outcome = [end?.reason_code ?? (status !== 'ok' && status), ...figures].filter(Boolean).join(' · ');
  const rerunnable = start.statement && READS_SQL.test(start.child) && status !== 'refused';
  return {
    key: start.request_id,
    call,
    item: () => ({
      label: oneLine(start.statement ?? `${child} ${start.table ?? ''}`, 26),
      description: [source, outcome, start.statement && child].filter(Boolean).join(' · '),
      iconPath: icon(...ICONS[status]),
      contextValue: ['call', start.statement && 'statement', rerunnable && 'query', runsHere && 'cancellable']
        .filter(Boolean)
        .join(' '),
      tooltip: tooltipOf(
        `${start.child}${start.connection ? ` on ${start.connection}` : ''}: ${outcome}`,
        `${start.identity} through ${start.surface}, at ${new Date(start.time).toLocaleString()}`,
        end?.message,
        start.statement && `\n${start.statement.slice(0, 2000)}`,
      ),
    }),
  };
}

/** Every word of the filter must be somewhere in the call. */
export function matches(call: LoggedCall, filter: string): boolean {
  const { surface, identity, connection, child, statement, table } = call.start;
  const text = [surface, identity, connection, child, statement, table, statusOf(call), call.end?.reason_code]
    .join(' ')
    .toLowerCase();
  return filter
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}
