import type { TableDetail } from '../../../engines/catalog';
import { sql } from '../../../sql/template';
import type { Context } from '../../child';
import { statisticsViews } from '../../evidence/postgres-views';
import { readOptional } from '../../evidence/sources';
import type { Metric } from '../arguments';
import type { SearchEngine, SearchIndex } from '../engine';
import { pgvector } from './pgvector';
import { columnsIn, configurationIn, matchText } from './postgres-text';

interface IndexRow {
  id: string;
  name: string;
  method: string;
  class: string;
  column: string | null;
  expression: string;
  options: string | null;
  where: string | null;
  comment: string | null;
}

const METRIC_OF_CLASS: Readonly<Record<string, Metric>> = { l2: 'l2', cosine: 'cosine', ip: 'inner_product', l1: 'l1' };

export const postgresSearch: SearchEngine = {
  indexes,
  match: matchText,
  vectors: pgvector,
  buildTasks: async ({ context, table, scope }) =>
    !(await statisticsViews(context)).has('pg_stat_progress_create_index')
      ? []
      : readOptional(
          context,
          'pg_stat_progress_create_index',
          sql`SELECT pid::text AS job_id, relid::regclass::text AS table_name, 'RUNNING' AS state, phase AS msg,
            blocks_done || '/' || blocks_total || ' blocks' AS progress
          FROM pg_stat_progress_create_index WHERE relid = ${table.id}::oid AND datname = current_database()`,
          scope,
        ),
};

/** An index that only some partitions have counts too. One that is a part of the parent's own is not repeated. */
async function indexes({ database }: Context, tables: readonly TableDetail[]): Promise<SearchIndex[]> {
  const byId = new Map(tables.map((table) => [table.id, table]));
  const rows = await database.reader({ database: tables[0]?.database }).select<IndexRow>(sql`
    WITH RECURSIVE tree(root, id) AS (
      SELECT id, id FROM unnest(${`{${[...byId.keys()].join()}}`}::oid[]) id
      UNION ALL SELECT root, inhrelid FROM tree JOIN pg_inherits ON inhparent = tree.id
    )
    SELECT root::text AS id, x.relname AS name, m.amname AS method, o.opcname AS class, array_to_json(x.reloptions) AS options,
      (SELECT attname FROM pg_attribute WHERE attrelid = i.indrelid AND attnum = i.indkey[u.place::int - 1]) AS column,
      pg_get_indexdef(i.indexrelid, u.place::int, true) AS expression, pg_get_expr(i.indpred, i.indrelid) AS where,
      obj_description(x.oid, 'pg_class') AS comment
    FROM tree JOIN pg_index i ON i.indrelid = tree.id AND i.indisvalid
    JOIN pg_class x ON x.oid = i.indexrelid JOIN pg_am m ON m.oid = x.relam
    CROSS JOIN unnest(i.indclass::oid[]) WITH ORDINALITY u(class, place) JOIN pg_opclass o ON o.oid = u.class
    WHERE m.amname <> 'btree' AND o.opcname ~ '(^|_)(tsvector|(vector|halfvec|sparsevec)_[a-z0-9]+)_ops$'
      AND (root = tree.id OR NOT EXISTS (
        SELECT 1 FROM pg_inherits JOIN pg_index p ON p.indexrelid = inhparent AND p.indisvalid WHERE inhrelid = i.indexrelid))
    ORDER BY i.indpred IS NOT NULL, root <> tree.id, x.relname`);
  return rows.flatMap((row) => {
    const table = byId.get(row.id)!;
    const column = table.columns.find(({ name }) => name === row.column);
    const columns = row.column === null ? columnsIn(row.expression, table) : column ? [column.name] : [];
    const text = row.class.includes('tsvector');
    const options = (JSON.parse(row.options ?? '[]') as string[]).map((option) => option.split('=', 2));
    const index: SearchIndex = {
      tableId: row.id,
      name: row.name,
      kind: text ? 'text' : 'vector',
      type: row.method,
      columns,
      properties: { operator_class: row.class, ...Object.fromEntries(options) },
      comment: row.comment ?? undefined,
      expression: row.column === null ? row.expression : undefined,
      where: row.where ?? undefined,
      language: text ? configurationIn(column?.default ?? row.expression) : undefined,
      metric: text ? undefined : METRIC_OF_CLASS[row.class.split('_').at(-2)!],
      dimension: text ? undefined : Number(/vec(?:tor)?\((\d+)\)\)*$/.exec(column?.type ?? row.expression)?.[1]) || undefined,
    };
    return columns.length > 0 ? index : [];
  });
}
