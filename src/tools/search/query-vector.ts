import type { TableColumn } from '../../engines/catalog';
import { ROW_NOT_FOUND } from '../../errors/reasons/search';
import { SluiceError } from '../../errors/sluice-error';
import { embed } from '../../runtime/embedding';
import { identifier, joined, sql, type Sql } from '../../sql/template';
import { parsed } from '../evidence/records';
import type { VectorArguments } from './arguments';
import { dimensionOf } from './columns';
import type { VectorQuery } from './engine';
import { valueFor } from './filters';
import { unseen } from './ranking';
import { badArgument, type Target } from './target';

type Vector = VectorQuery['vector'];

/** The vector to search near, and the condition that keeps the row that it came from out of the answer. */
export async function queryVector(
  target: Target,
  column: TableColumn,
  args: VectorArguments,
): Promise<{ vector: Vector; where: Sql[] }> {
  const { query_vector, query_text, like_row } = args;
  if ([query_vector, query_text, like_row].filter((given) => given !== undefined).length !== 1) {
    throw badArgument('Pass exactly one of query_vector, query_text and like_row.');
  }
  if (like_row !== undefined) return vectorOfRow(target, column, like_row);
  const given = query_vector ?? (await embed(target.context.database, query_text!));
  const vector = typeof given === 'string' ? vectorIn(given.trim(), column) : given;
  const [wanted, length] = [
    dimensionOf(column, target.indexes),
    typeof vector === 'string' ? Number(vector.split('/')[1]) : vector.length,
  ];
  if (wanted !== undefined && wanted !== length) {
    const source = query_text ? "the embedding model's vector" : 'the query vector';
    throw badArgument(`${column.name} has ${wanted} dimensions, and ${source} has ${length}.`);
  }
  return { vector, where: [] };
}

export function vectorIn(text: string, { name, type }: TableColumn): Vector {
  if (text.startsWith('{') && type.includes('sparsevec')) return text;
  const numbers = parsed(text);
  if (Array.isArray(numbers) && numbers.length > 0 && numbers.every(Number.isFinite)) return numbers;
  throw badArgument(`${name} is ${type}, so it is searched with a list of numbers.`);
}

export const isZero = (vector: Vector) =>
  typeof vector === 'string' ? vector.startsWith('{}') : vector.every((value) => value === 0);

async function vectorOfRow(target: Target, column: TableColumn, key: NonNullable<VectorArguments['like_row']>) {
  const { table, context } = target;
  // The vector is written into the SQL that the answer shows.
  if ((await context.database.masking.table(table)).hides(column.name)) {
    throw badArgument(`${column.name} is masked, so no row can lend its vector.`);
  }
  const pairs = Object.entries(typeof key === 'object' ? key : { [onlyKeyColumn(target)]: key }).map(([name, value]) => {
    const part = target.column(name);
    return { left: identifier(part.name), value: valueFor(part, value), nullable: part.nullable };
  });
  if (pairs.length === 0) throw badArgument('like_row names no column.');
  const where = pairs.map(({ left, value }) => sql`${left} = ${value}`);
  const { rows } = await unseen(target, 2)(target.request({ items: [identifier(column.name)], where, limit: 2 }));
  if (rows.length > 1) throw badArgument('like_row fits more than one row.', 'Name every column of the key.');
  const text = rows[0]?.[0] ?? null;
  if (text === null) {
    throw new SluiceError(
      ROW_NOT_FOUND,
      rows[0] ? `That row's ${column.name} is NULL.` : `No row of ${table.sqlName} fits like_row.`,
    );
  }
  const differs = pairs.map(
    ({ left, value, nullable }) => sql`${left} != ${value}${nullable ? sql` OR ${left} IS NULL` : sql``}`,
  );
  return { vector: vectorIn(String(text), column), where: [sql`(${joined(differs, sql` OR `)})`] };
}

function onlyKeyColumn({ table }: Target): string {
  const key = table.indexes.find((index) => index.primary || index.type === 'duplicate key')?.columns ?? [];
  if (key.length === 1) return key[0]!;
  const why = key.length === 0 ? 'has no key' : `has the key ${key.join(', ')}`;
  throw badArgument(`${table.sqlName} ${why}.`, 'Pass like_row as {column: value}.');
}
