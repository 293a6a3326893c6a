import * as z from 'zod';
import type { Connection } from '../../runtime/connection';
import { parseUrl } from '../../runtime/connections/url';
import { defineChild } from '../child';
import { listOf, namedPage, paging } from '../lists';

export const listConnections = defineChild({
  name: 'list_connections',
  title: 'List connections',
  description: 'The connections granted to agents. Any tool takes one as connection.',
  input: z.strictObject(paging),
  output: listOf(
    z.object({
      name: z.string(),
      engine: z.string().nullable(),
      database: z.string().nullable(),
      access: z.string(),
      is_default: z.boolean(),
    }),
  ),
  runLocally(args, context) {
    const { defaultConnection } = context.caller;
    const connections = context.runtime.connections(context.caller);
    const items = connections.map((connection) => ({
      name: connection.name,
      ...knownWithoutConnecting(connection),
      access: connection.settings.access,
      is_default: defaultConnection === undefined ? connections.length === 1 : connection.name === defaultConnection,
    }));
    return namedPage(items, args, context);
  },
});

function knownWithoutConnecting({ knownServer, settings }: Connection) {
  if (knownServer) return { engine: knownServer.engine, database: knownServer.database ?? null };
  try {
    const { scheme, database = null } = parseUrl(settings.url);
    return { engine: scheme === 'sample' ? 'postgres' : scheme, database };
  } catch {
    // One bad URL must not hide the other connections. Using it names the cause.
    return { engine: null, database: null };
  }
}
