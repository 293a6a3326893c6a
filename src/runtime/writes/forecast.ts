import type { Scope } from '../../engines/catalog';
import { MYSQL_FAMILY, POSTGRES_FAMILY } from '../../engines/session';
import { CANCELLED, OBJECT_NOT_FOUND } from '../../errors/reasons/calls';
import { TOO_COSTLY } from '../../errors/reasons/safety';
import { hasReason } from '../../errors/sluice-error';
import { count } from '../../plan/wording';
import type { CheckedStatement } from '../../sql/statement';
import { sql } from '../../sql/template';
import type { Change } from '../../sql/writes/change';
import type { Excerpt } from '../../sql/writes/clauses';
import { needsOwnTransaction } from '../../sql/writes/postgres-verdict';
import { estimate } from '../cost/estimate';
import { Database } from '../database';
import { NAMED_RELATION, namesAsRows } from '../masking/postgres-definitions';

/** What the person is told, and what the write is then held to. */
export interface Forecast {
  readonly effects: string[];
  /** Present when the rows were counted and the server has to agree. */
  readonly rows?: number;
  readonly canRollBack: boolean;
}

const COUNT_TIMEOUT_MS = 10_000;
const ONE_CELL = { maxRows: 1, maxBytes: 1024, maxCellBytes: 1024 };

const rowsInWords = (rows: number) => `${count(rows)} ${rows === 1 ? 'row' : 'rows'}`;

/** Reads only, and holds no lock once it has returned. */
export async function forecast(database: Database, scope: Scope, statement: CheckedStatement, change: Change): Promise<Forecast> {
  const { canRollBack, spreads } = await traitsOf(database, scope, statement, change);
  const { rows, sentence } = await rowsOf(database, scope, change);
  const effects = [
    sentence,
    spreads && 'Triggers or cascading keys can change further rows, which are not counted.',
    /\bcascade\b/i.test(statement.text) && change.sweeping && 'CASCADE also takes whatever depends on it.',
    !canRollBack && `${database.server.product} cannot roll this back: it takes effect as it runs.`,
    canRollBack && rows !== undefined && change.changesRows && 'It is rolled back if it touches any other number of rows.',
  ];
  return { effects: effects.filter((effect) => typeof effect === 'string'), rows, canRollBack };
}

export async function countRows({ connection, server, caller }: Database, scope: Scope, rows: Excerpt): Promise<number> {
  // One question is enough: a count that is too costly gives way to an estimate.
  const unasked = new Database(connection, connection.knownServer ?? server, { ...caller, approveCost: undefined });
  const timeout_ms = Math.min(COUNT_TIMEOUT_MS, connection.settings.limits.maxTimeoutMs);
  const request = { ...scope, ...rows, sql: `SELECT count(*) FROM (${rows.sql}) touched`, timeout_ms };
  return Number((await unasked.unseen(request, ONE_CELL)).rows[0]![0]);
}

async function rowsOf(
  database: Database,
  scope: Scope,
  { rows, inexact, changesRows }: Change,
): Promise<{ rows?: number; sentence: string }> {
  if (rows === undefined) return { sentence: 'It changes a definition or its upkeep; no rows are counted.' };
  try {
    const counted = typeof rows === 'number' ? rows : await countRows(database, scope, rows);
    return inexact
      ? { sentence: `It touches about ${rowsInWords(counted)} (an estimate).` }
      : { rows: counted, sentence: `It touches ${rowsInWords(counted)} (counted).` };
  } catch (error) {
    // Nobody need be asked about a write whose table or column does not exist.
    if (hasReason(error, CANCELLED) || (changesRows && hasReason(error, OBJECT_NOT_FOUND) && error.details.missing)) throw error;
    const costly = hasReason(error, TOO_COSTLY) ? ` ${error.message.replace(' It did not run.', '')}` : '';
    const guess = await estimateRows(database, scope, rows as Excerpt).catch(() => undefined);
    return {
      sentence:
        (guess === undefined
          ? 'Its rows could be neither counted nor estimated.'
          : `It touches about ${rowsInWords(guess)} (an estimate).`) + costly,
    };
  }
}

async function estimateRows(database: Database, scope: Scope, rows: Excerpt): Promise<number | undefined> {
  const { plan } = await estimate(database, scope, database.check({ ...scope, ...rows }), Infinity, Infinity);
  return plan.nodes.find(({ estimatedRows = -1 }) => estimatedRows >= 0)?.estimatedRows;
}

async function traitsOf(database: Database, scope: Scope, statement: CheckedStatement, { changesRows, targets }: Change) {
  const { engine } = database.server;
  if (POSTGRES_FAMILY.includes(engine)) {
    const found = await database.runInScope(scope, undefined, ({ dialect }) => [
      {
        limits: ONE_CELL,
        statement: dialect.build(sql`
          SELECT 1 FROM ${namesAsRows(changesRows ? targets : [])}, ${NAMED_RELATION} AND (c.relhasrules AND c.relkind = 'r'
            OR EXISTS (SELECT 1 FROM pg_catalog.pg_trigger t WHERE t.tgrelid = c.oid AND NOT t.tgisinternal)
            OR EXISTS (SELECT 1 FROM pg_catalog.pg_constraint k
              WHERE k.confrelid = c.oid AND k.confdeltype::text || k.confupdtype::text ~ '[cnd]'))`),
      },
    ]);
    return { canRollBack: !needsOwnTransaction(statement), spreads: found[0]!.rows.length > 0 };
  }
  if (!MYSQL_FAMILY.includes(engine) || !changesRows) return { canRollBack: false, spreads: false };
  const lookups = targets.map((name) => {
    const [owner, table] = [name.at(-2) ?? sql`DATABASE()`, name.at(-1)!];
    return sql`SELECT
      (SELECT count(*) FROM information_schema.tables t JOIN information_schema.engines e ON e.engine = t.engine
        WHERE t.table_schema = ${owner} AND t.table_name = ${table} AND e.transactions = 'YES') AS safe,
      (SELECT count(*) FROM information_schema.triggers WHERE event_object_schema = ${owner} AND event_object_table = ${table}) +
      (SELECT count(*) FROM information_schema.referential_constraints WHERE constraint_schema = ${owner}
        AND referenced_table_name = ${table} AND CONCAT(delete_rule, update_rule) REGEXP 'CASCADE|SET') AS spreads`;
  });
  const found = (await database.reader(scope).selectAll<{ safe: number; spreads: number }[]>(...lookups)).flat();
  return { canRollBack: found.every(({ safe }) => safe > 0), spreads: found.some(({ spreads }) => spreads > 0) };
}
