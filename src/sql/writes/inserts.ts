import { assigned } from './assignments';
import type { Counting, RowChange, Stored } from './change';
import type { Clauses, Span } from './clauses';

export const MODIFIERS = /^(low_priority|high_priority|delayed|quick|ignore|into|overwrite|table|only)$/;
const QUERY_STARTS = ['select', 'with', 'table'].flatMap((word) => [word, `( ${word}`]);
/** In PostgreSQL's VALUES of one row, these make several. */
const MAKES_ROWS = /^(generate_series|generate_subscripts|unnest|\w+_to_table|jsonb?_(array_elements(_text)?|object_keys))$/;

/** INSERT and REPLACE. */
export function rowsInserted(clauses: Clauses, verb: number, end: number): RowChange {
  const { parts, span } = clauses.nameAt(clauses.skip(MODIFIERS, verb + 1));
  const target: Span = clauses.word(span[1]) === 'as' ? [span[0], span[1] + 2] : span;
  const conflict = clauses.find(['on conflict', 'on duplicate'], span[1], end);
  let start = clauses.find([...QUERY_STARTS, '( values', 'values', 'value (', 'set', 'default values'], span[1], conflict);
  if (clauses.word(start + 1) === 'label') start = clauses.find([...QUERY_STARTS, 'values'], start + 1, conflict);
  const listed =
    /^values?$/.test(clauses.word(start)) &&
    clauses.find(['union', 'except', 'intersect', 'limit'], start, conflict) === conflict;
  const single = /^(set|default)$/.test(clauses.word(start));
  // MySQL can give the new row a name.
  const source: Span = [start, listed || single ? clauses.find(['as'], start, conflict) : conflict];
  const columns = clauses.word(start - 1) === ')' || clauses.postgres ? listedColumns(clauses, target[1], start) : undefined;
  const overwrites = clauses.find(['overwrite'], verb, span[0]) < span[0];

  const stores: Stored[] = [];
  const body: Span = [start + 1, source[1]];
  if (clauses.word(start) === 'set') stores.push(assigned(clauses, verb, body, [target]));
  else if (!single && (!listed || clauses.mayRead(body)))
    stores.push({ values: queryOf(clauses, verb, listed ? ['VALUES', body] : [source]), into: columns ?? 'in order' });
  const update = clauses.find(['update'], conflict, end);
  const condition = clauses.find(['where'], update, end);
  if (update < end) {
    const newRow: string | Span = source[1] < conflict ? [source[1] + 1, source[1] + 2] : 'excluded';
    const list: Span = [clauses.skip(/^set$/, update + 1), condition];
    // In the MySQL family the list can also name the query's tables.
    const from = clauses.postgres ? conflict : clauses.find(['from'], start, conflict);
    const read: Span = [from + 1, clauses.find(['where', 'group by', 'having', 'order by', 'limit', 'union'], from, conflict)];
    stores.push(assigned(clauses, verb, list, [target, ',', span, 'AS', newRow, ...(from < conflict ? [',', read] : [])]));
  }

  const ignores = clauses.find(['ignore'], verb, span[0]) < span[0];
  let counting: Counting = ignores || (conflict < end && (update === end || condition < end)) ? 'at most' : 'exact';
  if (!clauses.postgres && update < end) counting = 'upsert';
  if (clauses.word(verb) === 'replace') counting = 'replace';
  if (overwrites) counting = 'overwrite';
  return {
    targets: [parts],
    sweeping: overwrites,
    rows: single ? 1 : listed ? rowsListed(clauses, verb, body) : [rowsSelected(clauses, verb, source, columns?.length)],
    counting,
    stores,
    sources: [target],
  };
}

/** The last bracket before the rows, unless it lists partitions. */
function listedColumns(clauses: Clauses, from: number, to: number): string[] | undefined {
  const first = clauses.find(['('], from, to);
  const open = clauses.word(first - 1) === 'partition' ? clauses.find(['('], first + 1, to) : first;
  return open < to ? clauses.namesIn(open) : undefined;
}

/** A query may have a WITH of its own besides the statement's. */
const queryOf = (clauses: Clauses, verb: number, query: (string | Span)[]) =>
  verb === 0 ? clauses.excerpt(...query) : clauses.excerpt([0, verb], 'SELECT * FROM (', ...query, ') inserted');

function rowsListed(clauses: Clauses, verb: number, [from, to]: Span): RowChange['rows'] {
  const { length } = clauses.entries([from, to]);
  const makesRows = length === 1 && clauses.postgres && clauses.lexemes.slice(from, to).some(({ word }) => MAKES_ROWS.test(word));
  return makesRows ? [clauses.excerpt([0, verb], 'SELECT 1 AS one FROM (SELECT', [from + 1, to - 1], ') inserted')] : length;
}

/** The MySQL family lets no two columns of a derived table share a name, as `a.id, b.id` and `NULL, NULL` would. */
function rowsSelected(clauses: Clauses, verb: number, source: Span, width = widthOf(clauses, source)) {
  const plain = clauses.excerpt([0, verb], 'SELECT 1 AS one FROM (', source, ') inserted');
  if (!clauses.mysql || !width) return plain;
  const names = Array.from({ length: width }, (_, index) => `c${index}`).join(', ');
  const renamed = clauses.excerpt(`WITH sluice_inserted (${names}) AS (`, source, ') SELECT 1 AS one FROM sluice_inserted');
  return { ...plain, renamed };
}

function widthOf(clauses: Clauses, [from, to]: Span): number | undefined {
  const select = clauses.find(['select'], from, to);
  const listEnd = clauses.find(['from', 'where', 'union', 'except', 'intersect', 'order by', 'limit'], select, to);
  const items = clauses.split([select + 1, listEnd]);
  return items.some(([, next]) => clauses.word(next - 1) === '*') ? undefined : items.length;
}
