import type { CheckedStatement, Dialect } from '../statement';
import { Clauses, type Excerpt, type Span } from './clauses';
import { definition } from './definitions';
import { rowsInserted } from './inserts';
import { rowsMerged } from './merges';
import { rowsChanged } from './updates';

/** How a write's count relates to what it does. */
export type Counting =
  | 'exact'
  /** Some rows may be left alone, as when conflicts are skipped. */
  | 'at most'
  /** MySQL's ON DUPLICATE KEY UPDATE: the server reports a row that it updates as two. */
  | 'upsert'
  /** MySQL's REPLACE: the server also reports each row that made way. */
  | 'replace'
  /** Doris's INSERT OVERWRITE. */
  | 'overwrite';

/** Values that a write stores. */
export interface Stored {
  readonly values: Excerpt;
  /** The column that each goes into: by name, in the target's own order, or under the name that the query gives it. */
  readonly into: readonly string[] | 'in order' | 'as named';
}

/** What a write will do, as far as its text says. */
export interface Change {
  /** INSERT, UPDATE, DELETE and the like, for which the server reports a number of rows. */
  readonly changesRows: boolean;
  /** It creates a table from a query. The server reports those rows too. */
  readonly fills?: boolean;
  /** The tables or other objects that it may change. */
  readonly targets: readonly (readonly string[])[];
  /** It empties or removes its targets, or changes all their rows. */
  readonly sweeping: boolean;
  /** The rows that it touches: their number, or queries that together give as many. */
  readonly rows?: number | readonly Excerpt[];
  readonly counting: Counting;
  /** A query with every row of the one table from which its WHERE chooses. */
  readonly chosenFrom?: Excerpt;
  readonly stores: readonly Stored[];
  /** It works on definitions alone, so no error of it can quote a row. */
  readonly readsNoRows?: boolean;
  /** A query with the columns of its RETURNING. */
  readonly returning?: Excerpt;
  readonly qualifiedNames: readonly (readonly string[])[];
  /** The database that it creates or drops. */
  readonly database?: readonly string[];
}

export type RowChange = Pick<Change, 'targets' | 'sweeping' | 'rows' | 'counting' | 'chosenFrom' | 'stores'> & {
  /** The tables that its RETURNING can name. */
  sources: (string | Span)[];
};

const ROW_VERBS = ['insert', 'replace', 'update', 'delete', 'merge'];

export function changeOf(statement: CheckedStatement, dialect: Dialect): Change {
  const clauses = new Clauses(statement, dialect);
  const verb = clauses.word(0) === 'with' ? clauses.find(ROW_VERBS, 0) : 0;
  const changesRows = ROW_VERBS.includes(clauses.word(verb));
  const qualifiedNames = clauses.qualifiedNames(changesRows);
  if (!changesRows) return { changesRows, qualifiedNames, ...definition(clauses) };

  const end = clauses.find(['returning'], verb);
  const read = { update: rowsChanged, delete: rowsChanged, merge: rowsMerged }[clauses.word(verb)] ?? rowsInserted;
  const { sources, counting, ...change } = read(clauses, verb, end);
  const returning =
    end < clauses.end ? clauses.excerpt([0, verb], 'SELECT', [end + 1, clauses.end], 'FROM', ...sources) : undefined;
  const skipsLocked = clauses.lexemes.some(({ word }, at) => word === 'skip' && clauses.word(at + 1) === 'locked');
  return {
    changesRows,
    qualifiedNames,
    returning,
    counting: skipsLocked && counting === 'exact' ? 'at most' : counting,
    ...change,
  };
}
