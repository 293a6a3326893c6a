import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import type { AuditEnd, AuditStart } from '../../../runtime/audit';
import { parseAuditLine, type StartLine } from '../../../runtime/audit-tail';
import type { Context } from '../../child';
import { foreignSql } from '../../evidence/foreign-text';
import { among } from '../../evidence/records';
import { consult } from '../../evidence/sources';
import { isOpen, namesTable } from '../../evidence/subjects';
import { partsOf } from '../../lineage/flows';
import type { AuditFilter } from './doris';

/** The caller's own finished calls on this connection, newest first. Nobody else's are ever read out. */
export function ownEvents(context: Context, filter: AuditFilter, count: number) {
  const { runtime, caller, database } = context;
  const since = new Date(Date.now() - filter.window_minutes * 60_000);
  const identity = `"identity":${JSON.stringify(caller.identity)}`;
  return consult(context, 'sluice_audit_log', async () => {
    const started = new Map<string, StartLine>();
    let events: ReturnType<typeof eventOf>[] = [];
    for (const path of await filesSince(runtime.audit.path, since)) {
      for await (const text of createInterface({ input: createReadStream(path), signal: caller.signal })) {
        const [line] = text.includes(identity) || text.includes('"event":"end"') ? parseAuditLine(text) : [];
        if (line?.event === 'start') {
          // What the person runs in the editor is logged under the same name as their agents' calls.
          const mine =
            line.identity === caller.identity &&
            (caller.actor === 'person' || line.surface !== 'editor') &&
            line.connection === database.connection.name;
          if (
            mine &&
            isOpen(context, line.scope?.database, line.scope?.catalog) &&
            line.time >= since.toISOString() &&
            matches(context, line, filter)
          )
            started.set(line.request_id, line);
        } else if (line?.event === 'end' && started.has(line.request_id)) {
          if (events.push(eventOf(started.get(line.request_id)!, line)) > 2 * count) events = events.slice(-count);
          started.delete(line.request_id);
        }
      }
    }
    return events
      .slice(-count)
      .reverse()
      .map((event) => ({ ...event, sql: foreignSql(context, event.sql) }));
  });
}

/** Rotated files sort by their age, and before the one in use. */
async function filesSince(current: string, since: Date): Promise<string[]> {
  const folder = dirname(current);
  const paths = (await readdir(folder))
    .filter((name) => /^audit.*\.jsonl$/.test(name))
    .sort()
    .map((name) => join(folder, name));
  const times = await Promise.all(paths.map(async (path) => (await stat(path)).mtime));
  return paths.filter((_, at) => times[at]! >= since);
}

const verbOf = ({ statement }: AuditStart) =>
  /^(?:\s|\(|--.*|\/\*[^]*?\*\/)*([a-z.]+)/i.exec(statement ?? '')?.[1]?.toUpperCase();

function matches(
  { database: { server } }: Context,
  start: AuditStart,
  { user, operation, database, table }: AuditFilter,
): boolean {
  const text = `${start.table ?? ''} ${start.statement ?? ''}`;
  return (
    (user === undefined || among([user], start.identity, server.user, server.user.split('@')[0])) &&
    (operation === undefined || among([operation], verbOf(start), start.child, start.child.split('.')[1])) &&
    (database === undefined || namesTable(text, database) || database === (start.scope?.database ?? server.database)) &&
    (table === undefined || namesTable(text, partsOf(table).at(-1) ?? table))
  );
}

function eventOf(start: StartLine, end: AuditEnd) {
  return {
    event_id: start.request_id,
    observed_at: start.time,
    surface: start.surface,
    operation: verbOf(start) ?? null,
    child: start.child,
    database: start.scope?.database ?? null,
    table: start.table ?? null,
    state: end.outcome,
    error_code: end.reason_code ?? null,
    query_time_ms: end.duration_ms,
    return_rows: end.row_count ?? null,
    sql: start.statement,
  };
}
