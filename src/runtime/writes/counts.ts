import type { Scope } from '../../engines/catalog';
import { OBJECT_NOT_FOUND } from '../../errors/reasons/calls';
import { hasReason, SluiceError } from '../../errors/sluice-error';
import type { Change } from '../../sql/writes/change';
import type { Excerpt } from '../../sql/writes/clauses';
import { estimate } from '../cost/estimate';
import { Database } from '../database';

const COUNT_TIMEOUT_MS = 10_000;
const DUPLICATE_COLUMN = '1060';
export const ONE_CELL = { maxRows: 1, maxBytes: 1024, maxCellBytes: 1024 };

/** The rows that a write would touch now. */
export async function countRows(database: Database, scope: Scope, { rows = [], readsNoRows }: Change): Promise<number> {
  if (typeof rows === 'number') return rows;
  return sumOver(rows, (query) =>
    // A table that is to be dropped need not exist.
    rowsIn(database, scope, query).catch((error) => (readsNoRows && isMissing(error) ? 0 : Promise.reject(error))),
  );
}

/** The planner's guess, for rows that could not be counted. */
export function estimateRows(database: Database, scope: Scope, queries: readonly Excerpt[]): Promise<number | undefined> {
  const guess = async (query: Excerpt) => {
    const { plan } = await estimate(database, scope, database.check({ ...scope, ...query }), Infinity, Infinity);
    return plan.nodes.find(({ estimatedRows = -1 }) => estimatedRows >= 0)?.estimatedRows ?? NaN;
  };
  return sumOver(queries, guess).then(
    (sum) => (Number.isNaN(sum) ? undefined : sum),
    () => undefined,
  );
}

export async function rowsIn({ connection, server, caller }: Database, scope: Scope, rows: Excerpt): Promise<number> {
  // One question is enough: a count that is too costly gives way to an estimate.
  const unasked = new Database(connection, connection.knownServer ?? server, { ...caller, approveCost: undefined });
  const timeout_ms = Math.min(COUNT_TIMEOUT_MS, connection.settings.limits.maxTimeoutMs);
  const request = { ...scope, parameters: rows.parameters, sql: `SELECT count(*) FROM (${rows.sql}) touched`, timeout_ms };
  return Number((await unasked.unseen(request, ONE_CELL)).rows[0]![0]);
}

export const isMissing = (error: unknown) => hasReason(error, OBJECT_NOT_FOUND) && error.details.missing !== undefined;

async function sumOver(queries: readonly Excerpt[], measure: (query: Excerpt) => Promise<number>): Promise<number> {
  const measured = new Map<Excerpt, number>();
  for (const query of new Set(queries)) {
    const orRenamed = (error: unknown) =>
      query.renamed && error instanceof SluiceError && error.details.server_code === DUPLICATE_COLUMN
        ? measure(query.renamed)
        : Promise.reject(error);
    measured.set(query, await measure(query).catch(orRenamed));
  }
  return queries.reduce((sum, query) => sum + measured.get(query)!, 0);
}
