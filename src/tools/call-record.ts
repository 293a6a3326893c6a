import { randomUUID } from 'node:crypto';
import { CANCELLED } from '../errors/reasons/calls';
import { WORKSPACE_UNTRUSTED } from '../errors/reasons/connections';
import { ACCESS_PAUSED } from '../errors/reasons/other-agents';
import type { AuditEnd, AuditStart } from '../runtime/audit';
import type { Caller } from '../runtime/caller';
import { MAX_SQL_BYTES } from '../sql/refusal';
import { withoutRedisCredentials, withoutSecrets } from '../sql/secrets';
import type { Envelope } from './answer';
import type { Domain } from './child';
import type { Request } from './schemas';

export function newRequestId(): string {
  const uuid = randomUUID();
  return `req_${uuid.slice(0, 8)}${uuid.slice(-8)}`;
}

const strings = (...values: unknown[]) => values.filter((value) => typeof value === 'string');

/** The statement that a request holds, whether or not the request is valid. */
export function statementIn(input: unknown): string | undefined {
  const args = (input as Request | undefined)?.arguments;
  return strings(args?.sql, args?.other_sql, args?.command).join('\n;\n') || undefined;
}

/** Parameters, filters and search words are left out: they are values. */
export function startRecord(
  request_id: string,
  caller: Caller,
  domain: Domain,
  input: unknown,
  connection: string | undefined,
  secrets: ReadonlySet<string>,
): AuditStart {
  const request = input as Request | undefined;
  const args = request?.arguments;
  const [catalog, database, schema, table] = ['catalog', 'database', 'schema', 'table'].map((key) =>
    strings(args?.[key])[0]?.slice(0, 520),
  );
  const statement = statementIn(input)?.slice(0, 2 * MAX_SQL_BYTES);
  return {
    request_id,
    surface: caller.surface,
    identity: caller.identity,
    connection: connection ?? strings(request?.connection).map((name) => withoutSecrets(name.slice(0, 200), secrets))[0],
    child: strings(domain.name, request?.child_tool).join('.').slice(0, 200),
    statement: statement && withoutSecrets(withoutRedisCredentials(statement), secrets),
    scope: [catalog, database, schema].some(Boolean) ? { catalog, database, schema } : undefined,
    table,
  };
}

export function endRecord(request_id: string, envelope: Envelope, duration_ms: number): AuditEnd {
  if (envelope.mode !== 'error') {
    const data = (envelope.mode === 'result' ? envelope.data : {}) as {
      row_count?: unknown;
      columns?: unknown;
      items?: unknown[];
      affected_rows?: number | null;
    };
    return {
      request_id,
      outcome: 'ok',
      row_count: data.columns && 'row_count' in data ? Number(data.row_count) : (data.affected_rows ?? data.items?.length),
      duration_ms,
    };
  }
  const { code, message, details } = envelope.error;
  const { reason_code } = details;
  if (reason_code === CANCELLED.name) return { request_id, outcome: 'cancelled', reason_code, duration_ms };
  const failed = code === 'CHILD_EXECUTION_FAILED' || code === 'CHILD_EXECUTION_TIMEOUT' || code === 'CHILD_RESULT_INVALID';
  const refused = !failed || reason_code === ACCESS_PAUSED.name || reason_code === WORKSPACE_UNTRUSTED.name;
  const ownWords = refused && details.server_code === undefined;
  return {
    request_id,
    outcome: refused ? 'refused' : 'error',
    reason_code,
    message: ownWords ? message : undefined,
    duration_ms,
  };
}
