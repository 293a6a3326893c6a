import { sql } from '../../sql/template';
import type { Reader, Size, Table, TableColumn, TableDetail } from '../catalog';
import { mapInSlices } from '../slices';
import { inScope, SIZE_FIELDS, sqlNameOf, TABLE_FIELDS, tableId, toTable, type TableRow } from './tables';

interface Owned {
  db: string;
  owner: string;
  name: string;
}
interface DetailRow extends TableRow, Size {
  engine: string | null;
  createdAt: string | null;
  updatedAt: string | null;
}
interface ColumnRow extends Owned {
  place: number;
  type: string;
  nullable: string;
  fallback: string | null;
  comment: string | null;
  extra: string | null;
}
interface IndexRow extends Owned {
  place: number;
  part: string | null;
  non_unique: number | string;
  type: string;
}
interface KeyRow extends Owned {
  place: number;
  part: string;
  target_db: string;
  target: string;
  target_part: string;
}
interface PartitioningRow extends Owned {
  expression: string | null;
}

const OWNER = sql`table_schema AS db, table_name AS owner`;

export async function describeTables(reader: Reader, table?: Table): Promise<TableDetail[]> {
  const chosen = inScope(reader, table);
  const [tables, columns, indexes, keys, partitioning] = await reader.selectAll<
    [DetailRow, ColumnRow, IndexRow, KeyRow, PartitioningRow]
  >(
    sql`SELECT ${TABLE_FIELDS}, ${SIZE_FIELDS}, engine AS engine, create_time AS createdAt, update_time AS updatedAt
        FROM information_schema.tables WHERE ${chosen}`,
    sql`SELECT ${OWNER}, column_name AS name, ordinal_position AS place, column_type AS type, is_nullable AS nullable,
          column_default AS fallback, column_comment AS comment, extra AS extra
        FROM information_schema.columns WHERE ${chosen}`,
    sql`SELECT ${OWNER}, index_name AS name, seq_in_index AS place, column_name AS part, non_unique AS non_unique, index_type AS type
        FROM information_schema.statistics WHERE ${chosen}`,
    sql`SELECT ${OWNER}, constraint_name AS name, ordinal_position AS place, column_name AS part,
          referenced_table_schema AS target_db, referenced_table_name AS target, referenced_column_name AS target_part
        FROM information_schema.key_column_usage WHERE ${chosen} AND referenced_table_name IS NOT NULL`,
    sql`SELECT ${OWNER}, partition_method AS name, partition_expression AS expression
        FROM information_schema.partitions WHERE ${chosen} AND partition_ordinal_position = 1`,
  );

  // Sorting here spares the server a temporary table.
  const byTable = <Row extends Owned & { place?: number }>(rows: Row[]) =>
    Map.groupBy(
      rows.sort((a, b) => (a.place ?? 0) - (b.place ?? 0)),
      (row) => tableId(row.db, row.owner),
    );
  const byName = <Row extends Owned>(rows: Row[] = []) => [...Map.groupBy(rows, (row) => row.name)];
  const [columnsOf, indexesOf, keysOf, partitioningOf] = [
    byTable(columns),
    byTable(indexes),
    byTable(keys),
    byTable(partitioning),
  ];

  return mapInSlices(tables, (row) => {
    const id = tableId(row.db, row.name);
    const [partitioned] = partitioningOf.get(id) ?? [];
    return {
      ...toTable(reader, row),
      columns: (columnsOf.get(id) ?? []).map((column) => toColumn(column, reader.server.engine === 'mariadb')),
      indexes: byName(indexesOf.get(id))
        .map(([name, parts]) => ({
          name,
          columns: parts.map(({ part }) => part ?? '(expression)'),
          unique: Number(parts[0]!.non_unique) === 0,
          primary: name === 'PRIMARY',
          type: parts[0]!.type.toLowerCase(),
        }))
        .sort((a, b) => Number(b.primary) - Number(a.primary)),
      foreignKeys: byName(keysOf.get(id)).map(([name, parts]) => ({
        name,
        columns: parts.map(({ part }) => part),
        targetId: tableId(parts[0]!.target_db, parts[0]!.target),
        target: sqlNameOf(reader, parts[0]!.target_db, parts[0]!.target),
        targetColumns: parts.map(({ target_part }) => target_part),
      })),
      properties: { ...(partitioned && { partition_key: `${partitioned.name} (${partitioned.expression ?? ''})` }) },
    };
  });
}

function toColumn({ name, type, nullable, fallback, comment, extra }: ColumnRow, mariadb: boolean): TableColumn {
  const labels = /^(enum|set)\(/.test(type) ? [...type.matchAll(/'((?:[^']|'')*)'/g)] : undefined;
  return {
    name,
    type,
    nullable: nullable === 'YES',
    // MariaDB writes defaults as SQL, so the word NULL means none.
    default: mariadb && fallback === 'NULL' ? null : fallback,
    comment: comment || null,
    extra: extra ?? '',
    ...(labels && { enumValues: labels.map(([, label]) => label!.replaceAll("''", "'")) }),
  };
}
