import type { Stored } from './change';
import type { Clauses, Span } from './clauses';

/** What a SET list stores. `verb` ends the statement's WITH, and `sources` are the tables that its values can name. */
export function assigned(clauses: Clauses, verb: number, list: Span, sources: readonly (string | Span)[]): Stored {
  const pairs = clauses.split(list).flatMap(([from, to]) => {
    const equals = clauses.find(['='], from, to);
    const value: Span = [equals + 1, to];
    if (clauses.word(from) === '(') return clauses.namesIn(from).map((column) => ({ column, value }));
    // After a dot, PostgreSQL has a field of the column, and MySQL the column of a table.
    return [{ column: clauses.nameAt(from).parts.at(clauses.postgres ? 0 : -1)!, value }];
  });
  const values = pairs.flatMap(({ value }, index) => (index > 0 ? [',', value] : [value]));
  return {
    values: clauses.excerpt([0, verb], 'SELECT', ...values, 'FROM', ...sources),
    into: pairs.map(({ column }) => column),
  };
}
