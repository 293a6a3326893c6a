import type { Cell, RowSet } from '../../../engines/rows';
import { TIMEOUT } from '../../../errors/reasons/calls';
import { hasReason } from '../../../errors/sluice-error';
import { count } from '../../../plan/wording';
import type { Database, QueryRequest } from '../../../runtime/database';

export interface Verdict {
  /** Null where the limits left it undecided. */
  same_result: boolean | null;
  reason: string;
  row_counts: [number | null, number | null];
}

export type Side = readonly [Database, QueryRequest];

const LIMITS = { maxRows: 1_000_000, maxBytes: 64 * 1024 * 1024, maxCellBytes: Infinity };
const NUMERIC = /^(numeric|decimal|money|(tiny|small|medium|big)?int(eger|[248])?|float[48]?|double|real)\b/i;
const BINARY = /bytea|binary|blob/i;

/** Compares two results as bags of rows: order and column names do not count, duplicates and NULLs do. */
export async function sameResult(first: Side, second: Side): Promise<Verdict> {
  const surplus = new Map<string, number>();
  const seen: { columns: number; rows: number; whole: boolean }[] = [];
  for (const [sign, [database, request]] of [[1, first] as const, [-1, second] as const]) {
    try {
      seen.push(tally(await database.unseen(request, LIMITS), sign, surplus));
    } catch (error) {
      if (!hasReason(error, TIMEOUT)) throw error;
      return undecided(error.message);
    }
  }
  const [a, b] = [seen[0]!, seen[1]!];
  const row_counts: Verdict['row_counts'] = [a.whole ? a.rows : null, b.whole ? b.rows : null];
  const differ = (reason: string) => ({ same_result: false, reason, row_counts });
  if (a.columns !== b.columns) return differ(`One has ${a.columns} column(s) and the other ${b.columns}.`);
  if (a.whole !== b.whole && (a.whole ? b.rows > a.rows : a.rows > b.rows)) return differ('One has more rows than the other.');
  if (!a.whole || !b.whole) return { ...undecided('A result is over 1,000,000 rows or 64 MiB.'), row_counts };
  if (surplus.size === 0) return { same_result: true, reason: `All ${count(a.rows)} row(s) match.`, row_counts };
  const extra = (sign: number) => count([...surplus.values()].reduce((total, times) => total + Math.max(0, times * sign), 0));
  return differ(`${extra(1)} row(s) are only in sql and ${extra(-1)} only in other_sql.`);
}

const undecided = (reason: string): Verdict => ({ same_result: null, reason, row_counts: [null, null] });

function tally({ columns, rows, stoppedBy, cutCells }: RowSet, sign: number, surplus: Map<string, number>) {
  const whole = !stoppedBy && cutCells.length === 0;
  const kinds = columns.map(({ type }) =>
    type.endsWith(']') ? 'text' : NUMERIC.test(type) ? 'number' : BINARY.test(type) ? 'binary' : 'text',
  );
  for (const row of whole ? rows : []) {
    const key = JSON.stringify(row.map((cell, column) => canonical(cell, kinds[column]!)));
    const times = (surplus.get(key) ?? 0) + sign;
    if (times === 0) surplus.delete(key);
    else surplus.set(key, times);
  }
  return { columns: columns.length, rows: rows.length, whole };
}

/** 1, 1.0 and 1.00 are one number, and none of them is the text '1'. */
function canonical(cell: Cell, kind: string): Cell {
  if (cell === null || typeof cell === 'boolean') return cell;
  if (typeof cell === 'number') return `n${cell}`;
  return kind === 'number' ? `n${cell.replace(/^(-?\d+)(?:(\.\d*[1-9])0*|\.0+)$/, '$1$2')}` : kind[0] + cell;
}
