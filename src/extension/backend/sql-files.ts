import { parseUrl } from '../../runtime/connections/url';
import type { Syntax } from '../../sql/lenient-lexing';
import { splitStatements } from '../../sql/split';
import { completionsAt } from './completions';
import { hoverAt } from './hover';
import { connectionNamed, databaseOf } from './state';

export interface Cursor {
  connection: string;
  statement: string;
  /** An offset into the statement. */
  cursor: number;
}

/** Hover and completion draw on the index that `get_schema_context` keeps. */
async function around({ connection, statement, cursor }: Cursor) {
  const database = await databaseOf(connection);
  return [await database.schemaIndex({}), database.server.dialect, statement, cursor] as const;
}

/** Opening a file connects to nothing, so until the server is known its URL's scheme stands in. */
function syntaxOf(name: string | undefined): Syntax {
  try {
    const connection = name === undefined ? undefined : connectionNamed(name);
    if (connection?.knownServer) return connection.knownServer;
    const { scheme } = parseUrl(connection?.settings.url ?? 'sample:');
    return { engine: scheme === 'sample' ? 'postgres' : scheme };
  } catch {
    return { engine: 'postgres' };
  }
}

export const sqlFileMethods = {
  split: ({ connection, text }: { connection: string | undefined; text: string }) => splitStatements(text, syntaxOf(connection)),
  completions: async (place: Cursor) => completionsAt(...(await around(place))),
  hover: async (place: Cursor) => hoverAt(...(await around(place))),
};
