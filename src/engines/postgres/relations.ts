import { sql } from '../../sql/template';
import { INTERNAL_CATALOG, type Reader, type Table, type TableType } from '../catalog';

const KINDS: Readonly<Record<string, [TableType, string]>> = {
  r: ['table', 'BASE TABLE'],
  p: ['table', 'PARTITIONED TABLE'],
  f: ['table', 'FOREIGN TABLE'],
  v: ['view', 'VIEW'],
  m: ['materialized_view', 'MATERIALIZED VIEW'],
};

export interface RelationRow {
  id: string;
  schema: string;
  name: string;
  kind: string;
  visible: boolean;
  comment: string | null;
}

export const RELATIONS = sql`pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace`;

export const RELATION_FIELDS = sql`
  c.oid::text AS id, n.nspname AS schema, c.relname AS name, c.relkind AS kind, pg_table_is_visible(c.oid) AS visible,
  (SELECT description FROM pg_description WHERE objoid = c.oid AND classoid = 'pg_class'::regclass AND objsubid = 0) AS comment`;

export const READABLE = sql`
  c.relkind IN ('r', 'p', 'f', 'v', 'm') AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')`;

export const USER_SCHEMA = sql`n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'`;

/** The live counter is fresher than the planner's figure, which until the first ANALYZE is -1, or 0 before version 14. */
export const ROW_ESTIMATE = sql`
  CASE WHEN c.relkind IN ('v', 'f') THEN NULL
    WHEN pg_stat_get_live_tuples(c.oid) > 0 AND c.relpages <= 0 THEN pg_stat_get_live_tuples(c.oid)
    WHEN c.reltuples = 0 AND c.relpages = 0 AND current_setting('server_version_num')::int < 140000
      AND greatest(pg_stat_get_last_analyze_time(c.oid), pg_stat_get_last_autoanalyze_time(c.oid)) IS NULL THEN NULL
    WHEN c.reltuples >= 0 THEN c.reltuples::bigint END`;

/** From page counts, which take no lock. */
export const SIZE_ESTIMATES = sql`${ROW_ESTIMATE} AS "rowCount",
  CASE WHEN c.relpages > 0 THEN c.relpages * current_setting('block_size')::bigint END AS "dataBytes", NULL AS "indexBytes"`;

/** The tables that a listing shows. Partitions are reached through their parent. */
export function listed({ scope }: Reader, major: number) {
  const inScope = scope.schema === undefined ? USER_SCHEMA : sql`n.nspname = ${scope.schema}`;
  return sql`${READABLE} AND ${inScope} ${major >= 10 ? sql`AND NOT c.relispartition` : sql``}`;
}

export function sqlNameOf({ server }: Reader, { schema, name, visible }: Pick<RelationRow, 'schema' | 'name' | 'visible'>) {
  return (visible ? [name] : [schema, name]).map(server.dialect.displayName).join('.');
}

/** Keeps the row's other fields. */
export function toTable<Row extends RelationRow>(reader: Reader, row: Row): Row & Table {
  const [type, rawType] = KINDS[row.kind]!;
  const database = reader.scope.database ?? reader.server.database!;
  return { ...row, catalog: INTERNAL_CATALOG, database, sqlName: sqlNameOf(reader, row), type, rawType };
}
