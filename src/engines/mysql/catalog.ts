import { joined, sql } from '../../sql/template';
import { onlyInternalCatalog, splitQualified, type Catalog, type Partition, type Reader, type Size } from '../catalog';
import { mapInSlices } from '../slices';
import { reviewAccount } from './account';
import { describeTables } from './describe';
import { schemaVersion } from './schema-version';
import { inScope, NO_SIZE_FIELDS, SIZE_FIELDS, TABLE_FIELDS, toTable, type TableRow } from './tables';

export const mysqlCatalog: Catalog = {
  catalogs: onlyInternalCatalog,

  async databases(reader) {
    const rows = await reader.select<{ name: string }>(sql`SELECT schema_name AS name FROM information_schema.schemata`);
    return rows.map((row) => row.name);
  },

  async tables(reader, withSizes) {
    const rows = await reader.select<TableRow & Size>(sql`
      SELECT ${TABLE_FIELDS}, ${withSizes ? SIZE_FIELDS : NO_SIZE_FIELDS} FROM information_schema.tables WHERE ${inScope(reader)}`);
    return mapInSlices(rows, (row) => toTable(reader, row));
  },

  candidates,
  describe: describeTables,

  partitions: (reader, table) =>
    reader.select<Partition>(sql`
      SELECT CONCAT_WS('/', partition_name, subpartition_name) AS name, ${SIZE_FIELDS} FROM information_schema.partitions
      WHERE ${inScope(reader, table)} AND partition_name IS NOT NULL
      ORDER BY partition_ordinal_position, subpartition_ordinal_position`),

  schemaVersion,
  reviewAccount,
};

/** The text as a whole name comes first, then as `database.name`. */
async function candidates(reader: Reader, text: string) {
  const { owner, name } = splitQualified(text) ?? { name: text };
  const readings = [sql`${inScope(reader)} AND table_name = ${text}`];
  if (name !== text)
    readings.push(sql`${owner === undefined ? inScope(reader) : sql`table_schema = ${owner}`} AND table_name = ${name}`);
  const lookups = readings.map(
    (reading, index) => sql`SELECT ${TABLE_FIELDS}, ${index} AS reading FROM information_schema.tables WHERE ${reading}`,
  );
  const rows = await reader.select<TableRow & { reading: number }>(joined(lookups, sql` UNION ALL `));
  return rows.map((row) => ({
    ...toTable(reader, row),
    rank: row.reading * 2 + (row.name === text || row.name === name ? 0 : 1),
  }));
}
