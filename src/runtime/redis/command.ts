import { readBounded } from '../../engines/redis/reads/commands';
import { Reading, type Args, type Part } from '../../engines/redis/reads/reading';
import type { RowSet } from '../../engines/rows';
import { argumentsOf } from '../../sql/redis/dialect';
import { quoteArgument } from '../../sql/redis/quoting';
import type { Database } from '../database';
import { rowLimitsFor } from '../limits';
import { showRow, type Shown } from './cells';
import { mustHide } from './fragments';
import { withRedis, type RedisRequest } from './redis';

export interface CommandResult extends RowSet {
  /** The cells that are bytes, written as hex, and not text that only looks so. */
  binaryCells: { row: number; column: number }[];
  cursor?: string;
  nextCommand?: string;
}

/** A caller's command: judged, run in a bounded form, and masked. */
export async function runCommand(
  database: Database,
  request: RedisRequest & { command: string; max_rows?: number },
): Promise<CommandResult> {
  const { connection, caller, server, masking } = database;
  const args = argumentsOf(server.dialect.check(request.command));
  const settings = connection.settings.limits;
  const limits = rowLimitsFor(settings, caller.output, request.max_rows);
  const [part, hidesAll] = await withRedis(database, request, async (session) => {
    const reading = new Reading(session, limits);
    const found = withinDatabases(await readBounded(args, reading), database);
    return [found, await mustHide(found, reading, masking)] as const;
  });

  const sizeOf = (row: Shown[]) => Buffer.byteLength(JSON.stringify(row.map(({ cell }) => cell))) + 1;
  let chars = caller.output === 'text' ? settings.maxCellChars : settings.maxBytes;
  const rows: Shown[][] = [];
  let bytes = 1;
  for (const replies of part.rows.slice(0, limits.maxRows)) {
    let row = showRow(replies, part, masking, chars, hidesAll);
    // The first row is cut to fit, since its start says more than no row does.
    while (rows.length === 0 && sizeOf(row) >= limits.maxBytes && chars > 16) {
      row = showRow(replies, part, masking, (chars = Math.floor(chars * 0.7)), hidesAll);
    }
    if ((bytes += sizeOf(row)) > limits.maxBytes && rows.length > 0) break;
    rows.push(row);
  }

  const cells = rows.flatMap((shown, row) => shown.map((one, column) => ({ ...one, row, column })));
  const more = part.more || rows.length < part.rows.length;
  const cutByBytes = rows.length < Math.min(part.rows.length, limits.maxRows);
  const withheld = part.nextQuotesData && masking.report().masked !== undefined;
  const next = more ? (withheld ? undefined : part.next?.(rows.length)) : restOfValue(part, rows[0]?.[0]);
  return {
    columns: part.columns.map((name, at) => ({ name, type: typeOf(rows.map((row) => row[at]!)) })),
    rows: rows.map((row) => row.map(({ cell }) => cell)),
    bytes,
    stoppedBy: more ? (cutByBytes ? 'byte_limit' : 'row_limit') : undefined,
    cutCells: cells.flatMap(({ row, column, cut }) => (cut ? { row, column, bytes: cut.bytes } : [])),
    binaryCells: cells.flatMap(({ row, column, binary }) => (binary ? { row, column } : [])),
    cursor: rows.length === part.rows.length ? part.cursor : undefined,
    nextCommand: next?.map((arg) => quoteArgument(String(arg))).join(' '),
  };
}

function restOfValue({ key, range }: Part, first: Shown | undefined): Args | undefined {
  return range && first?.cut ? ['GETRANGE', key!, range.start + first.cut.shown, range.end] : undefined;
}

function typeOf(column: readonly Shown[]): string {
  if (column.some(({ binary }) => binary)) return 'binary';
  return column.length > 0 && column.every(({ cell }) => typeof cell === 'number') ? 'integer' : 'string';
}

/** INFO and MEMORY STATS have a row for each database that holds keys. */
function withinDatabases(part: Part, { confinement }: Database): Part {
  if (!confinement || part.key !== undefined || part.columns[0] !== 'field') return part;
  const isOpen = (name = '') => name === '' || confinement.allows(name);
  return { ...part, rows: part.rows.filter(([field]) => isOpen(/^db\.?(\d+)(_|$)/.exec(String(field))?.[1])) };
}
