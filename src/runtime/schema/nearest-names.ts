import { distance } from 'fastest-levenshtein';
import type { Reader } from '../../engines/catalog';
import { SluiceError } from '../../errors/sluice-error';

const MOST_TABLES_SEARCHED = 6;

/** The few names that a misspelt one most likely meant. */
export function nearestNames(wanted: string, names: Iterable<string>, count = 5): string[] {
  const plain = (name: string) => name.toLowerCase().replace(/^.*\.|["`_]/g, '');
  const target = plain(wanted);
  const costOf = (name: string) =>
    name.includes(target) || (name.length > 2 && target.includes(name))
      ? Math.abs(name.length - target.length) / 200
      : distance(target, name) / Math.max(target.length, name.length);
  return [...new Set(names)]
    .map((name) => ({ name, cost: costOf(plain(name)) }))
    .filter(({ cost }) => cost < 0.5)
    .sort((a, b) => a.cost - b.cost)
    .slice(0, count)
    .map(({ name }) => name);
}

/** Adds what the caller may have meant to an error about a missing table or column. */
export async function withNearestNames(error: unknown, reader: Reader, statement = ''): Promise<unknown> {
  if (!(error instanceof SluiceError) || !error.details.missing) return error;
  const { kind, name } = error.details.missing;
  // The advice is an extra: failing to find it must not hide the error.
  const hint = await (kind === 'table' ? tableAdvice(reader, name) : columnAdvice(reader, name, statement)).catch(
    () => undefined,
  );
  if (hint) error.details.hint = hint;
  return error;
}

async function tableAdvice(reader: Reader, name: string): Promise<string> {
  const tables = await reader.server.catalog.tables(reader, false);
  const nearest = nearestNames(
    name,
    tables.map((table) => table.sqlName),
  );
  return nearest.length > 0 ? `Nearest tables: ${nearest.join(', ')}.` : 'db_catalog.get_schema_context finds tables by topic.';
}

async function columnAdvice(reader: Reader, name: string, statement: string): Promise<string | undefined> {
  const { catalog, dialect } = reader.server;
  const words = new Set(statement.toLowerCase().match(/[\p{L}\p{N}_$]+/gu));
  const named = (await catalog.tables(reader, false)).filter((table) => words.has(table.name.toLowerCase()));
  const columns: string[] = [];
  for (const table of named.slice(0, MOST_TABLES_SEARCHED)) {
    const [detail] = await catalog.describe(reader, table);
    columns.push(...(detail?.columns ?? []).map((column) => `${table.sqlName}.${dialect.displayName(column.name)}`));
  }
  const nearest = nearestNames(name, columns);
  if (nearest.length > 0) return `Nearest columns: ${nearest.join(', ')}.`;
  return columns.length > 0 ? `Columns: ${columns.slice(0, 40).join(', ')}${columns.length > 40 ? ', …' : '.'}` : undefined;
}
