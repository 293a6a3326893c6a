import { createHash } from 'node:crypto';
import { lex } from '../../sql/doris/lexer';
import { isSymbol } from '../../sql/mysql/tokens';
import { sql } from '../../sql/template';
import { INTERNAL_CATALOG, type Catalog, type Partition, type Reader, type Table } from '../catalog';
import { unlessRefused } from '../refusals';
import { reviewAccount } from './account';
import { columnsIn, describeAll, describeOne } from './describe';
import { bytesOf, countOf, fieldsOf } from './records';
import {
  commentOf,
  databases,
  nameOf,
  placesInScope,
  schemaRows,
  scopeOf,
  sizeOf,
  tableFacts,
  tablesIn,
  type Place,
} from './tables';

export const dorisCatalog: Catalog = {
  async catalogs(reader) {
    const current = scopeOf(reader).catalog;
    const rows = await fieldsOf(reader, sql`SHOW CATALOGS`);
    return rows.map(({ catalogname: name = '', type = '' }) => ({ name, type, current: name === current }));
  },

  databases,

  tables: (reader, withSizes) =>
    inEach(reader, async (place) => {
      const tables = await tablesIn(reader, place);
      const facts = withSizes ? await tableFacts(reader, place) : undefined;
      return tables.map((table) => ({ ...table, ...sizeOf(facts?.get(table.name)), comment: commentOf(facts?.get(table.name)) }));
    }),

  candidates,
  describe: async (reader, table) =>
    table ? [await describeOne(reader, table)] : inEach(reader, (place) => describeAll(reader, place)),
  partitions,

  /** Doris keeps no counter of schema changes, so the names, types and comments themselves are compared. */
  async schemaVersion(reader) {
    const parts = await inEach(reader, async (place) => {
      const comments = [...(await tableFacts(reader, place))].map(([name, facts]) => [name, facts.table_comment]);
      return [...comments, ...((await columnsIn(reader, place)) ?? (await describeAll(reader, place)))];
    });
    const lines = parts.map((part) => JSON.stringify(part)).sort();
    return { fingerprint: createHash('sha256').update(lines.join()).digest('hex') };
  },

  reviewAccount,
};

async function inEach<T>(reader: Reader, read: (place: Place) => Promise<T[]>): Promise<T[]> {
  const found: T[][] = [];
  for (const place of await placesInScope(reader)) found.push(await read(place));
  return found.flat();
}

/** `[[catalog.]database.]table`, with any part in backticks. */
async function candidates(reader: Reader, text: string) {
  const { tokens, comments, unclosed } = lex(text);
  const dotted = tokens.length % 2 === 1 && tokens.every((token, at) => isSymbol(token, '.') === (at % 2 === 1));
  const parts =
    dotted && comments.length === 0 && unclosed === undefined
      ? tokens
          .filter((_, at) => at % 2 === 0)
          .map((token) => (token.type === 'name' ? token.value : text.slice(token.start, token.end)))
      : text.split('.');
  const [name = text, database, catalog = scopeOf(reader).catalog] = parts.reverse();
  const ranked = (tables: Table[], wanted: string) =>
    tables
      .filter((table) => table.name.toLowerCase() === wanted.toLowerCase())
      .map((table) => ({ ...table, rank: Number(table.name !== wanted) }));
  const found = database === undefined ? [] : ranked((await unlessRefused(tablesIn(reader, { catalog, database }))) ?? [], name);
  if (found.length > 0) return found;
  return ranked(await inEach(reader, (place) => tablesIn(reader, place)), database === undefined ? name : text);
}

/** `information_schema.partitions` has exact sizes, but is empty before 2.1.7 and for external tables. */
async function partitions(reader: Reader, table: Table): Promise<Partition[]> {
  if (table.type === 'view') return [];
  const fields = sql`PARTITION_NAME, PARTITION_ORDINAL_POSITION, TABLE_ROWS, DATA_LENGTH, INDEX_LENGTH`;
  const exact = await schemaRows(reader, sql`partitions`, fields, table, table.name);
  if (exact?.some((row) => row.partition_name)) return exact.map((row) => ({ name: row.partition_name ?? '', ...sizeOf(row) }));
  const listing = fieldsOf(reader, sql`SHOW PARTITIONS FROM ${nameOf(reader, table)}`);
  // For an external table that has none, the listing is an error.
  const rows = (await (table.catalog === INTERNAL_CATALOG ? listing : unlessRefused(listing))) ?? [];
  return rows.map((row) => ({
    name: row.partitionname ?? row.partition ?? '',
    rowCount: countOf(row.rowcount),
    dataBytes: bytesOf(row.datasize),
    indexBytes: null,
  }));
}
