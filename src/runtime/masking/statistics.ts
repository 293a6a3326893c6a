import type { Node, SelectStmt } from 'libpg-query';
import { INTERNAL_CATALOG, type Scope } from '../../engines/catalog';
import type { RowSet } from '../../engines/rows';
import { nameParts } from '../../sql/postgres/parser';
import { joined, sql } from '../../sql/template';
import type { Database } from '../database';
import { MASKED } from './rules';

const VALUE_COLUMNS = /^(most_common_vals|most_common_elems|histogram_bounds|range_bounds_histogram)$/;
const MOST_TABLES = 20;

const columnIn = (node: Node | undefined) =>
  node && 'ColumnRef' in node ? (nameParts(node.ColumnRef.fields).at(-1) ?? '*') : undefined;
const uncast = (node: Node): Node =>
  'TypeCast' in node && nameParts(node.TypeCast.typeName?.names).at(-1) === 'text' ? uncast(node.TypeCast.arg!) : node;

/**
 * Each row of `pg_stats` is about one column. Where a plain query on it shows or fixes which, only the rows about sensitive
 * columns are masked. Gives the result's columns that this has dealt with.
 */
export async function maskStatistics(database: Database, scope: Scope, select: SelectStmt, result: RowSet): Promise<number[]> {
  const [from, another] = select.fromClause ?? [];
  const { schemaname = 'pg_catalog', relname, alias } = from && 'RangeVar' in from ? from.RangeVar : {};
  if (another || select.withClause || alias?.colnames || schemaname !== 'pg_catalog' || relname !== 'pg_stats') return [];
  const targets = select.targetList!.map((target) => ('ResTarget' in target ? target.ResTarget.val! : target));
  const everything = targets.length === 1 && columnIn(targets[0]) === '*';
  if (!everything && targets.length !== result.columns.length) return [];
  const columnsBy = (read: (node: Node) => string | undefined) =>
    everything ? result.columns.map(({ name }) => name) : targets.map(read);
  const shown = columnsBy(columnIn);
  const valueColumns = columnsBy((target) => columnIn(uncast(target))).flatMap((name, index) =>
    VALUE_COLUMNS.test(name ?? '') ? index : [],
  );
  const fixed = equalities(select.whereClause);
  const subjects = result.rows.map((row) =>
    ['schemaname', 'tablename', 'attname'].map((name) => row[shown.indexOf(name)] ?? fixed.get(name)),
  );
  const names = [...new Set(subjects.map(([, table]) => table ?? null))];
  if (valueColumns.length === 0 || names.length > MOST_TABLES) return [];

  // An index has statistics too, of expressions that its column names do not reveal.
  const relations = await database.reader(scope).select<{ schema: string; name: string; index: boolean }>(sql`
    SELECT n.nspname AS schema, c.relname AS name, c.relkind IN ('i', 'I') AS index
    FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace WHERE c.relname IN (${joined(names)})`);
  if (relations.length > MOST_TABLES) return [];
  const place = { catalog: INTERNAL_CATALOG, database: scope.database ?? database.server.database! };
  const masks = await Promise.all(
    relations.map((relation) => !relation.index && database.masking.table({ ...place, ...relation })),
  );
  result.rows.forEach((row, at) => {
    const [schema, table, column] = subjects[at]!;
    const own = masks.filter(
      (_, index) => relations[index]!.name === table && (schema ?? relations[index]!.schema) === relations[index]!.schema,
    );
    const known = typeof column === 'string' && own.length > 0;
    for (const index of valueColumns.filter((index) => row[index] !== null)) {
      row[index] = known ? own.reduce((value, mask) => (mask ? mask.value(column, value) : MASKED), row[index]!) : MASKED;
      if (row[index] === MASKED) database.masking.note(result.columns[index]!.name);
    }
  });
  return valueColumns;
}

function equalities(condition: Node | undefined): Map<string | undefined, string | undefined> {
  if (condition && 'BoolExpr' in condition && condition.BoolExpr.boolop === 'AND_EXPR') {
    return new Map(condition.BoolExpr.args!.flatMap((part) => [...equalities(part)]));
  }
  const { kind, name, lexpr, rexpr } = condition && 'A_Expr' in condition ? condition.A_Expr : {};
  const equal = kind === 'AEXPR_OP' && nameParts(name).join() === '=' && rexpr && 'A_Const' in rexpr;
  return new Map(equal ? [[columnIn(lexpr), rexpr.A_Const.sval?.sval]] : []);
}
