import { SluiceError } from '../errors/sluice-error';
import { lexemesOf } from '../sql/lexemes';
import { sql } from '../sql/template';
import { writtenOut } from '../sql/written-out';
import type { Database, QueryRequest } from './database';

/**
 * What servers say of a placeholder where they would take its value. PostgreSQL finds no type for `$1 IS NULL` or `$1 + $2`. Neither
 * family sees that an expression with one is the same in the select list as in GROUP BY or ORDER BY.
 */
const NEEDS_VALUES = new Set(['42P18', '42725', '42803', '42P10', '1055', '3065']);
/** PostgreSQL takes the placeholder in `id * $1` for an integer, whatever its value. */
const NOT_OF_ITS_TYPE = '22P02';

/** Runs a read once more with its values written out, if it failed only for being bound. That text is judged anew. */
export async function orWrittenOut<T>(database: Database, request: QueryRequest, run: (request: QueryRequest) => Promise<T>) {
  try {
    return await run(request);
  } catch (error) {
    const code = error instanceof SluiceError ? String(error.details.server_code) : '';
    const values = Object.values(request.parameters ?? {});
    const hasFraction = values.some((value) => typeof value === 'number' && !Number.isInteger(value));
    const mayHelp = code === NOT_OF_ITS_TYPE ? hasFraction : NEEDS_VALUES.has(code) && values.length > 0;
    if (!mayHelp || database.server.engine === 'doris') throw error;
    return run({ ...request, sql: textWithValues(database, request), parameters: undefined }).catch((next: unknown) => {
      if (!(next instanceof SluiceError)) throw next;
      // A position in the second text would point at the wrong place.
      const unplaced = new SluiceError(next.reason, next.message, { ...next.details, position: undefined });
      throw next.details.server_code === code ? error : unplaced;
    });
  }
}

function textWithValues(database: Database, request: QueryRequest): string {
  const { dialect } = database.server;
  const statement = database.check(request);
  let [result, from] = ['', 0];
  for (const { placeholder, start, end } of lexemesOf(statement, dialect)) {
    if (placeholder === undefined) continue;
    const literal = writtenOut(dialect, sql`${statement.values[placeholder]!}`);
    result += `${statement.text.slice(from, start)} ${literal.startsWith('-') ? `(${literal})` : literal} `;
    from = end;
  }
  return result + statement.text.slice(from);
}
