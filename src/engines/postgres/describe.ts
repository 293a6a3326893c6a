import { sql } from '../../sql/template';
import type { Reader, Size, Table, TableDetail } from '../catalog';
import { mapInSlices } from '../slices';
import {
  listed,
  RELATION_FIELDS,
  RELATIONS,
  ROW_ESTIMATE,
  SIZE_ESTIMATES,
  sqlNameOf,
  toTable,
  type RelationRow,
} from './relations';

interface TableRow extends RelationRow, Size {
  engine: string | null;
  partition_key: string | null;
}
interface ColumnRow {
  id: string;
  name: string;
  type: string;
  nullable: boolean;
  default: string | null;
  comment: string | null;
  extra: string;
  labels: string | null;
}
interface IndexRow {
  id: string;
  name: string;
  columns: string;
  unique: boolean;
  primary: boolean;
  type: string;
  where: string | null;
}
interface KeyRow {
  id: string;
  key: string;
  columns: string;
  target_id: string;
  target_columns: string;
  schema: string;
  name: string;
  visible: boolean;
}
export interface StorageRow extends Size {
  name: string;
  depth: number;
}

/** The table and every partition or child below it, with sizes on disk. OFFSET 0 keeps the planner from reading all of pg_class. */
export const storageOf = (table: Table) => sql`
  WITH RECURSIVE tree(id, depth) AS (
    SELECT ${table.id}::oid, 0 UNION ALL SELECT i.inhrelid, depth + 1 FROM tree JOIN pg_inherits i ON i.inhparent = tree.id
  )
  SELECT c.relname AS name, depth, ${ROW_ESTIMATE} AS "rowCount",
    pg_table_size(c.oid) AS "dataBytes", pg_indexes_size(c.oid) AS "indexBytes"
  FROM tree, LATERAL (SELECT oid, relname, relkind, reltuples, relpages FROM pg_class WHERE oid = tree.id OFFSET 0) c
  WHERE c.relkind IN ('r', 'm') ORDER BY c.relname`;

const columnNames = (table: ReturnType<typeof sql>, numbers: ReturnType<typeof sql>) => sql`
  (SELECT json_agg((SELECT attname FROM pg_attribute WHERE attrelid = ${table} AND attnum = u.number) ORDER BY u.place)
   FROM unnest(${numbers}) WITH ORDINALITY u(number, place))`;

export async function describeTables(reader: Reader, major: number, table?: Table): Promise<TableDetail[]> {
  const chosen = table ? sql`c.oid = ${table.id}::oid` : listed(reader, major);
  const generated = major >= 12 ? sql`WHEN a.attgenerated <> '' THEN 'generated'` : sql``;
  const extra = major >= 10 ? sql`CASE WHEN a.attidentity <> '' THEN 'identity' ${generated} ELSE '' END` : sql`''::text`;
  const [tables, columns, indexes, keys, storage] = await reader.selectAll<[TableRow, ColumnRow, IndexRow, KeyRow, StorageRow]>(
    sql`SELECT ${RELATION_FIELDS}, ${SIZE_ESTIMATES}, (SELECT amname FROM pg_am WHERE oid = c.relam) AS engine,
          ${major >= 10 ? sql`CASE WHEN c.relkind = 'p' THEN pg_get_partkeydef(c.oid) END` : sql`NULL`} AS partition_key
        FROM ${RELATIONS} WHERE ${chosen}`,
    sql`SELECT c.oid::text AS id, a.attname AS name, format_type(a.atttypid, a.atttypmod) AS type, NOT a.attnotnull AS nullable,
          CASE WHEN a.atthasdef THEN
            (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = c.oid AND adnum = a.attnum) END AS default,
          d.description AS comment, ${extra} AS extra,
          CASE WHEN a.atttypid >= 16384 THEN
            (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = a.atttypid) END AS labels
        FROM ${RELATIONS} JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
        LEFT JOIN pg_description d ON d.objoid = c.oid AND d.classoid = 'pg_class'::regclass AND d.objsubid = a.attnum
        WHERE ${chosen} AND has_column_privilege(c.oid, a.attnum, 'SELECT') ORDER BY c.oid, a.attnum`,
    sql`SELECT c.oid::text AS id, x.relname AS name, i.indisunique AS unique, i.indisprimary AS primary, m.amname AS type,
          CASE WHEN i.indpred IS NOT NULL THEN pg_get_expr(i.indpred, c.oid) END AS where,
          (SELECT json_agg(coalesce(
              (SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum = i.indkey[k - 1]),
              pg_get_indexdef(i.indexrelid, k, true)) ORDER BY k)
           FROM unnest(i.indclass::oid[]) WITH ORDINALITY u(class, place), CAST(place AS integer) k) AS columns
        FROM ${RELATIONS} JOIN pg_index i ON i.indrelid = c.oid AND i.indisvalid
        JOIN pg_class x ON x.oid = i.indexrelid JOIN pg_am m ON m.oid = x.relam
        WHERE ${chosen} ORDER BY i.indisprimary DESC, x.relname`,
    sql`SELECT c.oid::text AS id, k.conname AS key, t.oid::text AS target_id, s.nspname AS schema, t.relname AS name,
          pg_table_is_visible(t.oid) AS visible, ${columnNames(sql`c.oid`, sql`k.conkey`)} AS columns,
          ${columnNames(sql`t.oid`, sql`k.confkey`)} AS target_columns
        FROM ${RELATIONS} JOIN pg_constraint k ON k.conrelid = c.oid AND k.contype = 'f'
        JOIN pg_class t ON t.oid = k.confrelid JOIN pg_namespace s ON s.oid = t.relnamespace
        WHERE ${chosen} AND has_any_column_privilege(t.oid, 'SELECT') ${major >= 12 ? sql`AND NOT t.relispartition` : sql``}
        ORDER BY k.conname`,
    table ? storageOf(table) : sql`SELECT WHERE false`,
  );

  const byTable = <Row extends { id: string }>(rows: Row[]) => Map.groupBy(rows, (row) => row.id);
  const [columnsOf, indexesOf, keysOf] = [byTable(columns), byTable(indexes), byTable(keys)];
  const names = (json: string) => JSON.parse(json) as string[];
  return mapInSlices(tables, (row) => ({
    ...toTable(reader, row),
    ...(storage.length > 0 && totalOf(storage)),
    columns: (columnsOf.get(row.id) ?? []).map(({ id, labels, ...column }) => ({
      ...column,
      ...(labels && { enumValues: names(labels) }),
    })),
    indexes: (indexesOf.get(row.id) ?? []).map(({ id, ...index }) => ({
      ...index,
      columns: names(index.columns),
      where: index.where ?? undefined,
    })),
    foreignKeys: (keysOf.get(row.id) ?? []).map((key) => ({
      name: key.key,
      columns: names(key.columns),
      targetId: key.target_id,
      target: sqlNameOf(reader, key),
      targetColumns: names(key.target_columns),
    })),
    createdAt: null,
    updatedAt: null,
    properties: { ...(row.partition_key && { partition_key: row.partition_key }) },
  }));
}

function totalOf(parts: readonly Size[]): Size {
  const sum = (field: keyof Size) =>
    parts.every((part) => part[field] === null) ? null : parts.reduce((total, part) => total + (part[field] ?? 0), 0);
  return { rowCount: sum('rowCount'), dataBytes: sum('dataBytes'), indexBytes: sum('indexBytes') };
}
