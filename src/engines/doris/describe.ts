import { lex } from '../../sql/doris/lexer';
import { isSymbol, isWord, matchParentheses } from '../../sql/mysql/tokens';
import { sql } from '../../sql/template';
import type { Index, Reader, Table, TableColumn, TableDetail } from '../catalog';
import { unlessRefused } from '../refusals';
import { propertiesIn } from './properties';
import { fieldsOf, isYes, type Fields } from './records';
import { commentOf, nameOf, schemaRows, sizeOf, tableFacts, tablesIn, type Place } from './tables';

/** The properties that bear on how a table is queried. The others can name locations and accounts. */
const TELLING_PROPERTY = new RegExp(
  String.raw`^(enable_unique_key_merge_on_write|function_column\.sequence_\w+|colocate_with|bloom_filter_columns|` +
    String.raw`replication_allocation|storage_format|dynamic_partition\.(enable|time_unit|start|end))$`,
);

export async function describeOne(reader: Reader, table: Table): Promise<TableDetail> {
  const name = nameOf(reader, table);
  const columns = await fieldsOf(reader, sql`SHOW FULL COLUMNS FROM ${name}`);
  const facts = (await tableFacts(reader, table, table.name)).get(table.name);
  const detail = toDetail(table, facts, columns);
  if (table.type === 'view') return detail;

  const [created] = (await unlessRefused(fieldsOf(reader, sql`SHOW CREATE TABLE ${name}`))) ?? [];
  const { key, properties } = readDefinition(Object.values(created ?? {})[1] ?? '');
  const listed = (await unlessRefused(fieldsOf(reader, sql`SHOW INDEX FROM ${name}`))) ?? [];
  const indexes = [...Map.groupBy(listed, (row) => row.key_name ?? '')].map(([name, rows]): Index => {
    const columns = rows.flatMap((row) => row.column_name?.split(',') ?? []);
    if (rows[0]!.properties) properties[`index ${name}`] = rows[0]!.properties;
    return { name, columns, unique: rows[0]!.non_unique === '0', primary: false, type: rows[0]!.index_type ?? '' };
  });
  const partitions = properties.partition_key && (await unlessRefused(fieldsOf(reader, sql`SHOW PARTITIONS FROM ${name}`)));
  if (partitions) properties.partitions = String(partitions.length);
  return { ...detail, indexes: [...(key ? [key] : []), ...indexes], properties };
}

/** Every table of a database, with what the schema index needs. */
export async function describeAll(reader: Reader, place: Place): Promise<TableDetail[]> {
  const facts = await tableFacts(reader, place);
  const columns = Map.groupBy((await columnsIn(reader, place)) ?? [], (row) => row.table_name ?? '');
  const details: TableDetail[] = [];
  for (const table of await tablesIn(reader, place)) {
    const rows = columns.get(table.name)?.sort((a, b) => Number(a.ordinal_position) - Number(b.ordinal_position));
    const found = rows ?? (await unlessRefused(fieldsOf(reader, sql`SHOW FULL COLUMNS FROM ${nameOf(reader, table)}`)));
    if (found) details.push(toDetail(table, facts.get(table.name), found));
  }
  return details;
}

export function columnsIn(reader: Reader, place: Place): Promise<Fields[] | undefined> {
  const fields = sql`TABLE_NAME, COLUMN_NAME, ORDINAL_POSITION, DATA_TYPE, COLUMN_TYPE, IS_NULLABLE, COLUMN_COMMENT`;
  return schemaRows(reader, sql`columns`, fields, place);
}

function toDetail(table: Table, facts: Fields | undefined, columns: Fields[]): TableDetail {
  return {
    ...table,
    ...sizeOf(facts),
    comment: commentOf(facts),
    columns: columns.map(toColumn),
    indexes: [],
    foreignKeys: [],
    engine: facts?.engine ?? null,
    createdAt: facts?.create_time ?? null,
    updatedAt: facts?.update_time ?? null,
    properties: {},
  };
}

/** From SHOW FULL COLUMNS or from `information_schema.columns`. */
function toColumn(row: Fields): TableColumn {
  return {
    name: row.field ?? row.column_name ?? '',
    type: row.type ?? row.column_type ?? row.data_type ?? '',
    nullable: isYes(row.null ?? row.is_nullable),
    default: row.default ?? null,
    comment: (row.comment ?? row.column_comment) || null,
    extra: row.extra === 'NONE' ? '' : (row.extra ?? ''),
  };
}

/** The table model, partitioning and bucketing in a CREATE statement. It is lexed, because a comment can hold any words. */
function readDefinition(text: string): { key?: Index; properties: Record<string, string> } {
  const { tokens } = lex(text);
  const closers = matchParentheses(tokens);
  const properties: Record<string, string> = {};
  let key: Index | undefined;
  const between = (from: number, to: number) => text.slice(tokens[from]!.start, tokens[to]?.end).replaceAll('`', '');
  for (let at = 0; at < tokens.length && !isWord(tokens[at], 'as'); at = (closers.get(at) ?? at) + 1) {
    const { value } = tokens[at]!;
    // Each clause's list opens two or three tokens on.
    const open = isSymbol(tokens[at + 2], '(') ? at + 2 : at + 3;
    const close = closers.get(open);
    if (isWord(tokens[at], 'duplicate', 'unique', 'aggregate') && isWord(tokens[at + 1], 'key') && close) {
      const columns = tokens.slice(open + 1, close).filter((token) => token.type !== 'symbol');
      const unique = value !== 'duplicate';
      properties.table_model = value.toUpperCase();
      key = { name: `${value}_key`, columns: columns.map((token) => token.value), unique, primary: unique, type: `${value} key` };
    } else if (isWord(tokens[at], 'partition') && close) {
      properties.partition_key = `${isWord(tokens[at - 1], 'auto') ? 'AUTO ' : ''}${between(at + 2, close)}`;
    } else if (isWord(tokens[at], 'distributed')) {
      properties.distributed_by = between(at + 2, close ?? at + 2);
    } else if (isWord(tokens[at], 'buckets')) {
      properties.buckets = between(at + 1, at + 1);
    } else if (isWord(tokens[at], 'properties')) {
      for (const [name, setting] of Object.entries(propertiesIn(text.slice(tokens[at]!.end))))
        if (TELLING_PROPERTY.test(name)) properties[name] = setting;
    }
  }
  return { key, properties };
}
