import type { Cell, RowSet } from '../../engines/rows';
import { POSTGRES_FAMILY } from '../../engines/session';
import { withoutLiterals } from '../../sql/literals';
import { withoutSecrets } from '../../sql/secrets';
import type { Database } from '../database';
import { BINARY_TYPES } from './column-origins';
import { showsRemains } from './documents';
import { CONSTANT, doubted, type Origin } from './origin';
import { MASKED } from './rules';

const REMAINS = doubted('a rewritten text still shows a part of a JSON value');

/** Masks, in place, what only a column's cells can decide. Gives the origin by which the rest of the column is to be masked. */
export function maskCells(database: Database, result: RowSet, origins: readonly Origin[], column: number): Origin {
  const { masking } = database;
  const origin = origins[column]!;
  const { intact } = origin;
  const { name, type } = result.columns[column]!;
  if (!intact && !origin.texts) return origin;
  if (intact?.is === 'statement') {
    rewriteCells(database, result, column, `values in ${name}`, (text) => foreignStatement(database, decoded(text)));
    return CONSTANT;
  }
  const keys =
    intact?.is === 'value' ? origins.findIndex((key) => key.intact?.is === 'key' && key.intact.pair === intact.pair) : -1;
  const rest = intact?.is === 'value' && keys >= 0 ? intact.origin : origin;
  const rewritten = rest.rewritten || BINARY_TYPES.test(type);
  if (keys < 0 && !rewritten) return rest;
  const remains = (cell: Cell | undefined) => typeof cell === 'string' && showsRemains(decoded(cell), masking.rules!);
  // Remains need a quote, which makes a cell loose, or a brace, or hexadecimal digits. So most results can stay packed.
  const { packed } = result;
  const loose = keys < 0 && packed && !packed.holds('{') && !packed.holds('0x') ? packed.loose : undefined;
  if (loose && !loose.some((cell) => cell.column === column && remains(cell.text))) return rest;
  for (const row of result.rows) {
    const [key, cell] = [row[keys], row[column]];
    if (cell === null) continue;
    if (keys >= 0 && (typeof key !== 'string' || masking.hidesField(key))) masking.note(name);
    else if (rewritten && remains(cell)) masking.note(name, REMAINS);
    else continue;
    row[column] = MASKED;
  }
  return rest;
}

/** Bytes are shown in hexadecimal. Those that start like a text are read as one. */
const decoded = (cell: string) =>
  /^(0x|\\x)(0[9ad]|[2-7][\da-f]){4}[\da-f]*$/.test(cell) ? Buffer.from(cell.slice(2), 'hex').toString() : cell;

/** Nobody can tell which values in other people's SQL belong to masked columns, so an agent sees none of them. */
export function foreignStatement({ server, connection }: Database, text: string): string {
  return withoutSecrets(withoutLiterals(text, POSTGRES_FAMILY.includes(server.engine)), connection.secrets);
}

export function rewriteCells(
  { masking }: Database,
  result: RowSet,
  column: number,
  what: string,
  rewrite: (text: string) => string,
) {
  for (const row of result.rows) {
    const cell = row[column] as Cell;
    if (cell !== null && (row[column] = typeof cell === 'string' ? rewrite(cell) : MASKED) !== cell) masking.note(what);
  }
}
