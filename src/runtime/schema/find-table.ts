import type { Reader, Table, TableDetail } from '../../engines/catalog';
import { ARGUMENT_INVALID, OBJECT_NOT_FOUND } from '../../errors/reasons/calls';
import { SluiceError } from '../../errors/sluice-error';
import { withNearestNames } from './nearest-names';

/** Resolves a caller's table name against the catalog. It never guesses between two tables. */
export async function findTable(reader: Reader, name: string): Promise<Table> {
  const candidates = await reader.server.catalog.candidates(reader, name);
  const bestRank = Math.min(...candidates.map((candidate) => candidate.rank));
  const best = candidates.filter((candidate) => candidate.rank === bestRank);
  if (best.length > 1) {
    const hint = `Pass one of: ${best.map((table) => table.sqlName).join(', ')}.`;
    throw new SluiceError(ARGUMENT_INVALID, `Several tables are named ${name}.`, { hint });
  }
  if (best[0]) return best[0];
  throw await withNearestNames(notFound(name), reader);
}

export async function describeTable(reader: Reader, name: string): Promise<TableDetail> {
  const [detail] = await reader.server.catalog.describe(reader, await findTable(reader, name));
  if (!detail) throw notFound(name);
  return detail;
}

function notFound(name: string): SluiceError {
  return new SluiceError(OBJECT_NOT_FOUND, `No table ${name} exists that this account may read.`, {
    missing: { kind: 'table', name },
  });
}
