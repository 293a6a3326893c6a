import { identifier, joined, sql } from '../../../sql/template';
import { words } from '../../../sql/words';
import type { Context } from '../../child';
import {
  allOf,
  AUDIT_LOG,
  AUDIT_SOURCE,
  auditColumns,
  mentions,
  placeOf,
  principalOf,
  SUCCEEDED,
  within,
} from '../../evidence/doris-audit';
import { amounts, parsed, sameWord, textOf, type Row } from '../../evidence/records';
import { read, warn } from '../../evidence/sources';
import { isOpen, namesTable } from '../../evidence/subjects';
import { idIn, partsOf } from '../../lineage/flows';
import { isOpenObject, usesIn } from '../../lineage/statements';

const COLUMNS = words(`query_id stmt_id time user catalog db state error_code query_time scan_bytes scan_rows return_rows
  stmt_type queried_tables_and_views stmt`);
const BATCH = 1000;
const MOST_BATCHES = 120;

export interface AuditFilter {
  window_minutes: number;
  user?: string;
  operation?: string;
  database?: string;
  table?: string;
  /** Anywhere in the statement. */
  text?: string;
  /** Only INSERTs and LOADs into `table` that went well. */
  writes?: boolean;
}

/** What a statement did, told without its text. */
export function describeStatement({ database: { server } }: Context, row: Row) {
  const uses = usesIn(server, String(row.stmt ?? ''));
  const place = placeOf(row);
  const recorded = parsed(row.queried_tables_and_views);
  const sources =
    Array.isArray(recorded) && recorded.length > 0 ? recorded.map((id) => partsOf(String(id))) : (uses?.sources ?? []);
  const objects = [...new Set([...(uses?.target ? [uses.target] : []), ...sources].map((name) => idIn(place, name)))];
  const type = textOf(row.stmt_type)?.toUpperCase();
  return {
    operation: type && type !== 'OTHER' ? type : (uses?.type.split('_')[0] ?? 'UNKNOWN'),
    objects,
    target: uses?.target && objects[0],
  };
}

export function isWanted(id: string, { database, table }: Pick<AuditFilter, 'database' | 'table'>): boolean {
  const [parts, wanted] = [partsOf(id), [...(database === undefined ? [] : [database]), ...partsOf(table ?? '')]];
  return table === undefined
    ? parts.at(-2) === (database ?? parts.at(-2))
    : wanted.slice(-2).every((part, at, all) => parts.at(at - all.length) === part);
}

export function concerns(
  context: Context,
  row: Row,
  objects: string[],
  filter: Pick<AuditFilter, 'database' | 'table'>,
): boolean {
  const ranThere = filter.table === undefined && placeOf(row)[1] === (filter.database ?? placeOf(row)[1]);
  const open = isOpen(context, placeOf(row)[1], row.catalog) && objects.every((id) => isOpenObject(context, id));
  return open && (ranThere || objects.some((id) => isWanted(id, filter)));
}

/** As much of a filter as the server can apply. Names are then checked exactly, against the statement's own. */
export function narrowing({ window_minutes, user, database, table, text, writes }: AuditFilter, columns: Set<string>) {
  const named = (name: string) =>
    columns.has('queried_tables_and_views')
      ? sql`(${mentions(name)} OR CAST(queried_tables_and_views AS CHAR) LIKE ${`%${name}%`})`
      : mentions(name);
  return allOf(
    within(window_minutes),
    user && sql`${identifier('user')} = ${user}`,
    database && sql`(db IN (${database}, ${`default_cluster:${database}`}) OR ${named(database)})`,
    table && named(partsOf(table).at(-1) ?? table),
    text && mentions(text),
    writes && sql`${SUCCEEDED} AND (${mentions('insert')} OR ${mentions('load')})`,
  );
}

/** The newest `count` events that match. Users appear as digests; SQL text, addresses and messages are withheld. */
export async function dorisEvents(context: Context, filter: AuditFilter, count: number) {
  const columns = await auditColumns(context);
  const { operation, table, writes } = filter;
  const typed = operation && columns.has('stmt_type') && sql`UPPER(stmt_type) = ${operation.toUpperCase()} OR `;
  const where = allOf(narrowing(filter, columns), operation && sql`(${typed || sql``}${mentions(operation)})`);
  const fields = joined([...COLUMNS].flatMap((name) => (columns.has(name) ? identifier(name) : [])));
  const events = [];
  for (let batch = 0; events.length < count; batch++) {
    const statement = sql`SELECT ${fields} FROM ${AUDIT_LOG} WHERE ${where}
      ORDER BY ${identifier('time')} DESC, query_id LIMIT ${BATCH}${batch > 0 ? sql` OFFSET ${batch * BATCH}` : sql``}`;
    const rows = await read(context, AUDIT_SOURCE, statement);
    for (const row of rows) {
      const { operation: done, objects, target } = describeStatement(context, row);
      const wrote = done === 'LOAD' ? namesTable(row.stmt, table ?? '') : done === 'INSERT' && target && isWanted(target, filter);
      if (!(writes ? wrote : concerns(context, row, objects, filter)) || !sameWord(operation ?? done, done)) continue;
      events.push({
        event_id: textOf(row.query_id ?? row.stmt_id),
        observed_at: textOf(row.time),
        principal: principalOf(row.user),
        operation: done,
        catalog: placeOf(row)[0],
        database: placeOf(row)[1] || null,
        state: textOf(row.state),
        ...amounts(row, 'error_code query_time_ms:query_time scan_bytes scan_rows return_rows'),
        referenced_objects: objects,
      });
    }
    if (rows.length < BATCH) break;
    if (batch + 1 < MOST_BATCHES) continue;
    warn(context, `The search ended after ${MOST_BATCHES * BATCH} near matches. Narrow the window.`);
    break;
  }
  return events.slice(0, count);
}
