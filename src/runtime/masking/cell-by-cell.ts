import type { Cell, RowSet } from '../../engines/rows';
import { POSTGRES_FAMILY } from '../../engines/session';
import type { LooseCell } from '../../engines/wire/packed-rows';
import { withoutLiterals } from '../../sql/literals';
import { withoutSecrets } from '../../sql/secrets';
import type { Database } from '../database';
import { BINARY_TYPES } from './column-origins';
import { decoded, showsRemains } from './documents';
import { CONSTANT, doubted, type Origin } from './origin';
import { MASKED } from './rules';
import { holdsSecretSetting } from './server-settings';

const REMAINS = doubted('a rewritten text still shows a part of a JSON value');

/** Masks, in place, what only cells can decide. Gives the origins by which the rest of each column is to be masked. */
export function maskCells(database: Database, result: RowSet, origins: readonly Origin[]): Origin[] {
  let plain: boolean | undefined;
  // Remains need a quote, which makes a cell loose, or a brace, or hexadecimal digits. So most results can stay packed.
  const suspects = ({ packed } = result) =>
    packed && (plain ??= !packed.holds('{') && !packed.holds('0x')) ? packed.loose : undefined;
  return origins.map((_, column) => maskColumn(database, result, origins, column, suspects));
}

/** `suspects` gives the only cells that can show remains of JSON, if that is known. */
function maskColumn(
  database: Database,
  result: RowSet,
  origins: readonly Origin[],
  column: number,
  suspects: () => readonly LooseCell[] | undefined,
): Origin {
  const { masking } = database;
  const origin = origins[column]!;
  const { intact } = origin;
  const { name, type } = result.columns[column]!;
  if (!intact && !origin.texts) return origin;
  if (intact?.is === 'statement') {
    rewriteCells(database, result, column, `values in ${name}`, (text) => foreignStatement(database, decoded(text)));
    return CONSTANT;
  }
  if (intact?.is === 'settings') {
    rewriteCells(database, result, column, name, (text) => (holdsSecretSetting(text, masking) ? MASKED : text));
    return CONSTANT;
  }
  const keys =
    intact?.is === 'value' ? origins.findIndex((key) => key.intact?.is === 'key' && key.intact.pair === intact.pair) : -1;
  const rest = intact?.is === 'value' && keys >= 0 ? intact.origin : origin;
  const rewritten = rest.rewritten || BINARY_TYPES.test(type);
  if (keys < 0 && !rewritten) return rest;
  const remains = (cell: Cell | undefined) => typeof cell === 'string' && showsRemains(cell, masking.rules!);
  const loose = keys < 0 ? suspects() : undefined;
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
