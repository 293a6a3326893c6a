import type { Change, Stored } from './change';
import type { Clauses, Span } from './clauses';

const OBJECT_WORDS = new RegExp(
  '^(or|replace|temp|temporary|unlogged|unique|fulltext|spatial|materialized|foreign|concurrently|if|not|exists|only' +
    '|tables?|view|index|sequence|schema|database|type|domain|trigger|function|procedure|statistics)$',
);

/** A write that is not an INSERT, UPDATE, DELETE or the like. */
export function definition(clauses: Clauses): Omit<Change, 'changesRows' | 'qualifiedNames'> {
  const verb = clauses.word(0);
  let first = clauses.skip(OBJECT_WORDS, 1);
  // The object is itself named like a keyword.
  if (clauses.lexemes[first]?.name === undefined || /^(cascade|restrict|force|drop|add|rename|as)$/.test(clauses.word(first)))
    first--;
  const kind = clauses.lexemes.slice(1, first).map(({ word }) => word);
  const removes = verb === 'drop' || verb === 'truncate';
  const names = (removes ? clauses.entries([first, clauses.end]) : [first]).map((at) =>
    clauses.nameAt(clauses.skip(/^only$/, at)),
  );
  const isDatabase = kind.includes('database') || (!clauses.postgres && kind.includes('schema'));
  const loosens = /^(default|not|identity|expression)$/;
  const dropsPart =
    verb === 'alter' &&
    clauses.lexemes.some(({ word }, at) => /^(drop|truncate)$/.test(word) && !loosens.test(clauses.word(at + 1)));
  const replaces =
    (kind.includes('replace') && kind.some((word) => /^(table|database|schema|sequence|index)$/.test(word))) ||
    (verb === 'alter' && clauses.find(['replace with', 'replace partition'], first) < clauses.end);
  const holdsRows = verb === 'truncate' || (verb === 'drop' && kind.some((word) => word.startsWith('table')));
  const partOnly = clauses.find(['partition', 'partitions'], first + 1) < clauses.end;
  const emptied = names.map(({ span }) => clauses.excerpt('SELECT 1 AS one FROM', partOnly ? [span[0], clauses.end] : span));
  const query = verb === 'create' && kind.includes('table') ? queryIn(clauses, first) : undefined;
  const columns = clauses.postgres && clauses.word(names[0]!.span[1]) === '(' && clauses.namesIn(names[0]!.span[1]);
  return {
    targets: names.map(({ parts }) => parts),
    sweeping: removes || dropsPart || replaces,
    fills: query !== undefined,
    rows: holdsRows ? emptied : query && [clauses.excerpt('SELECT 1 AS one FROM (', query, ') copied')],
    counting: query && (kind.includes('exists') || clauses.find(['ignore'], first, query[0]) < query[0]) ? 'at most' : 'exact',
    stores: query
      ? [{ values: clauses.excerpt(query), into: columns || 'as named' }]
      : verb === 'alter'
        ? renamedColumns(clauses, names[0]!.span)
        : [],
    readsNoRows: removes || verb === 'rename' || verb === 'comment',
    database: isDatabase ? names[0]!.parts : undefined,
  };
}

/** The query that fills a new table. */
function queryIn(clauses: Clauses, from: number): Span | undefined {
  const start = clauses.find(['select', 'as with', 'as (', 'as table', 'as values'], from);
  if (start === clauses.end || clauses.find(['no data'], start) < clauses.end) return undefined;
  return [start + Number(clauses.word(start) === 'as'), clauses.find(['with data'], start + 2)];
}

/** Masking goes by names, so a column under a new name is as good as a copy. */
function renamedColumns(clauses: Clauses, table: Span): Stored[] {
  return clauses.split([table[1], clauses.end]).flatMap(([from]) => {
    const old = clauses.skip(/^(column|if|exists)$/, from + 1);
    const renames = clauses.word(from) === 'rename' && clauses.word(old + 1) === 'to';
    const name = renames || clauses.word(from) === 'change' ? clauses.lexemes[old + (renames ? 2 : 1)]?.name : undefined;
    return name === undefined ? [] : { values: clauses.excerpt('SELECT', [old, old + 1], 'FROM', table), into: [name] };
  });
}
