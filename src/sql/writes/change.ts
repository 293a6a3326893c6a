import type { CheckedStatement, Dialect } from '../statement';
import { Clauses, type Excerpt, type Span } from './clauses';

/** What a write will do, as far as its text says. */
export interface Change {
  /** INSERT, UPDATE, DELETE and the like, for which the server reports a number of rows. */
  readonly changesRows: boolean;
  /** The tables or other objects that it names as its targets. */
  readonly targets: readonly (readonly string[])[];
  /** It empties or removes its targets, or changes all their rows. */
  readonly sweeping: boolean;
  /** The rows that it touches: their number, or a query that gives as many. */
  readonly rows?: number | Excerpt;
  /** The server's count may rightly differ from `rows`, as when conflicts are skipped. */
  readonly inexact?: boolean;
  /** A query with the columns of its RETURNING. */
  readonly returning?: Excerpt;
  readonly qualifiedNames: readonly (readonly string[])[];
  /** The database that it creates or drops. */
  readonly database?: readonly string[];
}

const ROW_VERBS = ['insert', 'replace', 'update', 'delete', 'merge'];
const MODIFIERS = /^(low_priority|high_priority|delayed|quick|ignore|into|overwrite|table|only)$/;
const OBJECT_WORDS = new RegExp(
  '^(or|replace|temp|temporary|unlogged|unique|fulltext|spatial|materialized|foreign|concurrently|if|not|exists|only' +
    '|tables?|view|index|sequence|schema|database|type|domain|trigger|function|procedure|statistics)$',
);
const CONSTANT_WORDS = /^(true|false|null|and|or|not|is|in|between|like)$/;

export function changeOf(statement: CheckedStatement, dialect: Dialect): Change {
  const clauses = new Clauses(statement, dialect);
  const verb = clauses.word(0) === 'with' ? clauses.find(ROW_VERBS, 0) : 0;
  const qualifiedNames = clauses.qualifiedNames();
  if (!ROW_VERBS.includes(clauses.word(verb))) return { changesRows: false, qualifiedNames, ...definition(clauses) };

  const end = clauses.find(['returning'], verb);
  const read = { update: rowsChanged, delete: rowsChanged, merge: rowsMerged }[clauses.word(verb)] ?? rowsInserted;
  const { sources, ...change } = read(clauses, verb, end);
  const returning =
    end < clauses.end ? clauses.excerpt([0, verb], 'SELECT', [end + 1, clauses.end], 'FROM', ...sources) : undefined;
  return { changesRows: true, qualifiedNames, returning, ...change };
}

type RowChange = Pick<Change, 'targets' | 'sweeping' | 'rows' | 'inexact'> & { sources: (string | Span)[] };

function rowsChanged(clauses: Clauses, verb: number, end: number): RowChange {
  const updates = clauses.word(verb) === 'update';
  const start = clauses.skip(/^(low_priority|quick|ignore)$/, verb + 1);
  const tail = clauses.find(['order by', 'limit'], start, end);
  const where = clauses.find(['where'], start, tail);
  const first = updates ? start : clauses.find(['from'], start, where) + 1;
  const tablesEnd = updates ? clauses.find(['set'], start, where) : usingClause(clauses, first, where);
  const others = updates ? clauses.find(['from'], tablesEnd, where) : tablesEnd;
  const tables: Span = [first, tablesEnd];
  const beside: Span = [others + 1, where];
  const names = [first, ...clauses.entries(tables).slice(1)].map((at) => clauses.nameAt(clauses.skip(/^(only|\()$/, at)).parts);
  const joins = names.length > 1 || clauses.find(['join', 'straight_join'], first, tablesEnd) < tablesEnd;
  // MySQL's DELETE FROM a USING a JOIN b names its target twice.
  const repeats =
    !updates &&
    !clauses.postgres &&
    others < where &&
    clauses.lexemes.slice(...beside).some(({ name }, at) => name === names[0]!.at(-1) && clauses.word(others + at + 2) !== '.');
  const filter: Span = [where, tail];
  const from = repeats
    ? [beside, filter]
    : others < where
      ? [tables, 'WHERE EXISTS (SELECT 1 FROM', beside, filter, ')']
      : [tables, filter];
  const chooses = clauses.lexemes
    .slice(where + 1, tail)
    .some(({ name, word }) => name !== undefined && !CONSTANT_WORDS.test(word));
  return {
    targets: names,
    sweeping: !chooses,
    rows: clauses.excerpt([0, verb], 'SELECT 1 AS one FROM', ...from, [clauses.find(['limit'], tail, end), end]),
    inexact:
      joins || (repeats && clauses.find(['join', ','], others, where) < where) || clauses.find(['ignore'], verb, start) < start,
    sources: others < where ? [tables, ',', beside] : [tables],
  };
}

/** Not the USING of a join, which a bracket follows and a JOIN precedes. */
function usingClause(clauses: Clauses, from: number, to: number): number {
  const using = clauses.find(['using'], from, to);
  return clauses.find(['join'], from, using) < using ? to : using;
}

function rowsInserted(clauses: Clauses, verb: number, end: number): RowChange {
  const { parts, span } = clauses.nameAt(clauses.skip(MODIFIERS, verb + 1));
  const conflict = clauses.find(['on conflict', 'on duplicate'], span[1], end);
  const queryStarts = ['select', 'with', 'table'].flatMap((word) => [word, `( ${word}`]);
  let source = clauses.find([...queryStarts, 'values', 'value (', 'set', 'default values'], span[1], conflict);
  if (clauses.word(source + 1) === 'label') source = clauses.find([...queryStarts, 'values'], source + 1, conflict);
  const listed =
    /^values?$/.test(clauses.word(source)) &&
    clauses.find(['union', 'except', 'intersect', 'limit'], source, conflict) === conflict;
  const single = /^(set|default)$/.test(clauses.word(source));
  const overwrites = clauses.find(['overwrite'], verb, span[0]) < span[0];
  return {
    targets: [parts],
    sweeping: overwrites,
    rows: single
      ? 1
      : listed
        ? clauses.entries([source, conflict]).length
        : clauses.excerpt([0, verb], 'SELECT 1 AS one FROM (', [source, conflict], ') inserted'),
    inexact:
      conflict < end || overwrites || clauses.word(verb) === 'replace' || clauses.find(['ignore'], verb, span[0]) < span[0],
    sources: [clauses.word(span[1]) === 'as' ? [span[0], span[1] + 2] : span],
  };
}

function rowsMerged(clauses: Clauses, verb: number, end: number): RowChange {
  const using = clauses.find(['using'], verb, end);
  const source: Span = [using + 1, clauses.find(['on'], using, end)];
  return {
    targets: [clauses.nameAt(clauses.skip(MODIFIERS, verb + 1)).parts],
    sweeping: clauses.find(['by source'], using, end) < end,
    rows: clauses.excerpt([0, verb], 'SELECT 1 AS one FROM', source),
    inexact: true,
    sources: [[verb + 2, using], ',', source],
  };
}

function definition(clauses: Clauses): Pick<Change, 'targets' | 'sweeping' | 'rows' | 'database'> {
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
    (kind.includes('replace') && !kind.includes('view')) ||
    (verb === 'alter' && clauses.find(['replace with', 'replace partition'], first) < clauses.end);
  const holdsRows = verb === 'truncate' || (verb === 'drop' && kind.some((word) => word.startsWith('table')));
  const partOnly = clauses.find(['partition', 'partitions'], first + 1) < clauses.end;
  const selects = names.flatMap(({ span }, index) => [
    `${index > 0 ? 'UNION ALL ' : ''}SELECT 1 AS one FROM`,
    partOnly ? ([span[0], clauses.end] as const) : span,
  ]);
  const query =
    verb === 'create' && kind.includes('table')
      ? clauses.find(['select', 'as with', 'as (', 'as table', 'as values'], first)
      : clauses.end;
  const copied = clauses.excerpt(
    'SELECT 1 AS one FROM (',
    [query + Number(clauses.word(query) === 'as'), clauses.end],
    ') copied',
  );
  return {
    targets: names.map(({ parts }) => parts),
    sweeping: removes || dropsPart || replaces,
    rows: holdsRows ? clauses.excerpt(...selects) : query < clauses.end ? copied : undefined,
    database: isDatabase ? names[0]!.parts : undefined,
  };
}
