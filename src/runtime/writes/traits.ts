import type { Scope } from '../../engines/catalog';
import { MYSQL_FAMILY, POSTGRES_FAMILY } from '../../engines/session';
import type { CheckedStatement } from '../../sql/statement';
import { sql } from '../../sql/template';
import type { Change } from '../../sql/writes/change';
import { needsOwnTransaction } from '../../sql/writes/postgres-verdict';
import type { Database } from '../database';
import { NAMED_RELATION, namesAsRows } from '../masking/postgres-definitions';
import { ONE_CELL } from './counts';

/** What the catalog says of a write's targets. */
export interface Traits {
  readonly canRollBack: boolean;
  /** Triggers or cascading keys can change other rows. */
  readonly spreads?: boolean;
  /** A trigger, a rule or a row policy can take a row out of the server's count. */
  readonly diverts?: boolean;
}

export async function traitsOf(
  database: Database,
  scope: Scope,
  statement: CheckedStatement,
  { changesRows, targets }: Change,
): Promise<Traits> {
  const { engine } = database.server;
  if (POSTGRES_FAMILY.includes(engine))
    return { canRollBack: !needsOwnTransaction(statement), ...(changesRows && (await onPostgres(database, scope, targets))) };
  return MYSQL_FAMILY.includes(engine) && changesRows && targets.length > 0
    ? onMysql(database, scope, targets)
    : { canRollBack: false };
}

async function onPostgres(database: Database, scope: Scope, targets: Change['targets']) {
  // In tgtype, 1 is FOR EACH ROW, 2 is BEFORE and 64 is INSTEAD OF. Greenplum 6 has no row security, nor its column.
  const lookup = sql`
    SELECT ruled OR EXISTS (SELECT 1 FROM pg_catalog.pg_trigger t WHERE t.tgrelid = id AND NOT t.tgisinternal)
        OR EXISTS (SELECT 1 FROM pg_catalog.pg_constraint k
          WHERE k.confrelid = id AND k.confdeltype::text || k.confupdtype::text ~ '[cnd]'),
      ruled OR secured OR EXISTS (SELECT 1 FROM pg_catalog.pg_trigger t
        WHERE t.tgrelid = id AND t.tgtype & 1 = 1 AND t.tgtype & 66 <> 0 AND t.tgenabled <> 'D')
    FROM (
      SELECT c.oid AS id, pg_catalog.row_to_json(c) ->> 'relrowsecurity' = 'true' AS secured,
        EXISTS (SELECT 1 FROM pg_catalog.pg_rewrite r WHERE r.ev_class = c.oid AND r.ev_type <> '1') AS ruled
      FROM ${namesAsRows(targets)}, ${NAMED_RELATION}) target`;
  const [found] = await database.runInScope(scope, undefined, ({ dialect }) => [
    { limits: ONE_CELL, statement: dialect.build(lookup) },
  ]);
  const [spreads, diverts] = found!.rows[0] ?? [];
  return { spreads: spreads === true, diverts: diverts === true };
}

async function onMysql(database: Database, scope: Scope, targets: Change['targets']): Promise<Traits> {
  const lookups = targets.map((name) => {
    const [owner, table] = [name.at(-2) ?? sql`DATABASE()`, name.at(-1)!];
    // A name that is no table is a CTE, or else the write fails before it starts.
    return sql`SELECT
      (SELECT count(*) FROM information_schema.tables t LEFT JOIN information_schema.engines e ON e.engine = t.engine
        WHERE t.table_schema = ${owner} AND t.table_name = ${table} AND NOT e.transactions <=> 'YES') AS unsafe,
      (SELECT count(*) FROM information_schema.triggers WHERE event_object_schema = ${owner} AND event_object_table = ${table}) +
      (SELECT count(*) FROM information_schema.referential_constraints WHERE unique_constraint_schema = ${owner}
        AND referenced_table_name = ${table} AND CONCAT(delete_rule, update_rule) REGEXP 'CASCADE|SET') AS spreads`;
  });
  const found = (await database.reader(scope).selectAll<{ unsafe: number; spreads: number }[]>(...lookups)).flat();
  return { canRollBack: found.every(({ unsafe }) => unsafe === 0), spreads: found.some(({ spreads }) => spreads > 0) };
}
