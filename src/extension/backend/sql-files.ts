import { parseUrl } from '../../runtime/connections/url';
import type { Syntax } from '../../sql/lenient-lexing';
import { splitStatements } from '../../sql/split';
import { completionsAt } from './completions';
import { hoverAt } from './hover';
import { connectionNamed, databaseOf } from './state';

/** On either side. A dump can hold a hundred thousand statements, and each costs the extension host time. */
const NEIGHBOURS = 1000;

interface Cursor {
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
  /** With `near`, only the statements around that offset. */
  split({ connection, text, near }: { connection: string | undefined; text: string; near?: number }) {
    const spans = splitStatements(text, syntaxOf(connection));
    if (near === undefined) return spans;
    const place = spans.findLastIndex(({ start }) => start <= near);
    return spans.slice(Math.max(0, place - NEIGHBOURS), place + NEIGHBOURS);
  },
  completions: async (place: Cursor) => completionsAt(...(await around(place))),
  hover: async (place: Cursor) => hoverAt(...(await around(place))),
};
