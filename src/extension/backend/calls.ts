import { SluiceError } from '../../errors/sluice-error';
import type { Result } from '../../tools/answer';
import { callTool } from '../../tools/dispatch';
import { describeDomain, findDomain, offeredDomains } from '../../tools/domains';
import type { Rows } from '../../tools/rows';
import { REQUEST_JSON_SCHEMA } from '../../tools/schemas';
import type { StatementTarget } from '../statements/statement-target';
import { toReport } from './report';
import { callerOf, connectionNamed, PERSON, runtime, type Asker } from './state';

interface ToolCall {
  asker: Asker;
  tool: string;
  input: unknown;
}

const call = ({ asker, tool, input }: ToolCall, signal: AbortSignal) =>
  callTool(runtime, callerOf(asker, signal), findDomain(tool)!, input);

export const callMethods = {
  call,
  callForText: async (toolCall: ToolCall, signal: AbortSignal) => (await call(toolCall, signal)).text,
  cancelCall: (id: string) => runtime.running.cancel(id),

  toolsFor: (asker: Asker) =>
    offeredDomains(runtime, callerOf(asker)).map((domain) => ({
      name: domain.name,
      description: describeDomain(domain),
      inputSchema: REQUEST_JSON_SCHEMA,
    })),

  async report(request: { connection: string; target: string; title: string; args: object }, signal: AbortSignal) {
    const { connection, target, title, args } = request;
    return toReport(title, connection, await askChild(connection, target, args, signal));
  },

  /** The rows go as the bytes of their JSON, which the extension host passes on unread. */
  async read({ target, mostRows }: { target: StatementTarget; mostRows: number }, signal: AbortSignal) {
    const { limits } = connectionNamed(target.connection).settings;
    const args = { max_rows: Math.min(mostRows, limits.maxRows), timeout_ms: limits.maxTimeoutMs };
    const { data, metadata } = await run<Rows>(target, 'read', signal, args);
    const moved = new TextEncoder().encode(JSON.stringify(data.rows)).buffer;
    return { columns: data.columns, rowCount: data.row_count, metadata, moved };
  },

  write: async (target: StatementTarget, signal: AbortSignal) =>
    (await run<{ affected_rows: number | null }>(target, 'write', signal)).data.affected_rows,
};

/** Calls a child, written `db_query.execute_query`, as the person. A failure is thrown. */
export async function askChild<Data>(connection: string | undefined, target: string, args: object, signal: AbortSignal) {
  const [tool, child_tool] = target.split('.');
  const { envelope } = await call({ asker: PERSON, tool: tool!, input: { connection, child_tool, arguments: args } }, signal);
  if (envelope.mode !== 'error') return envelope as Result<Data>;
  const { code, message, details } = envelope.error;
  // The message already ends with the hint.
  throw new SluiceError({ name: details.reason_code, code, status: details.status_code, meaning: '' }, message, {
    ...details,
    hint: undefined,
  });
}

/** On Redis, a file's statements are commands. */
async function run<Data>(
  { connection, sql, ...scope }: StatementTarget,
  kind: 'read' | 'write',
  signal: AbortSignal,
  limits = {},
) {
  const redis = (await connectionNamed(connection).server(signal)).engine === 'redis';
  const child = kind === 'write' ? 'db_write.execute_write' : redis ? 'db_query.execute_redis_command' : 'db_query.execute_query';
  return askChild<Data>(connection, child, { [redis ? 'command' : 'sql']: sql, ...scope, ...limits }, signal);
}
