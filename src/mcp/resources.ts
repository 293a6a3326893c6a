import { ProtocolError, ProtocolErrorCode, type Resource, type ResourceTemplateType } from '@modelcontextprotocol/server';
import { ENGINE_NOT_SUPPORTED } from '../errors/reasons/connections';
import type { Caller } from '../runtime/caller';
import type { Result } from '../tools/answer';
import type { ListedTable } from '../tools/catalog/list-tables';
import { findDomain } from '../tools/domains';
import type { List } from '../tools/lists';
import type { Visit } from './edition';

export interface Resources {
  templates(visit: Visit): ResourceTemplateType[];
  list(visit: Visit): Promise<Resource[]>;
  read(visit: Visit, uri: string): Promise<{ mimeType: string; text: string }>;
}

interface Reading {
  connection?: string;
  output?: Caller['output'];
  /** The resource that is missing if the call finds nothing. */
  uri?: string;
}

export function resourceError(uri: string, resourceErrorCode: 'INVALID_RESOURCE_URI' | 'RESOURCE_NOT_FOUND'): ProtocolError {
  const message = resourceErrorCode === 'RESOURCE_NOT_FOUND' ? 'No such resource.' : 'This URI fits no resource template.';
  return new ProtocolError(ProtocolErrorCode.InvalidParams, message, { uri, resourceErrorCode });
}

/** A resource is a child's answer, with its gates and audit line. The resource scopes stand in for that one child's. */
export async function readThrough<Data>(
  visit: Visit,
  target: string,
  args: object,
  { connection, output = 'json', uri }: Reading,
) {
  const [name, child_tool] = target.split('.') as [string, string];
  const scopes = visit.caller.scopes && new Set(['tool:list', `child:call:${name}:${child_tool}`]);
  const input = { connection, child_tool, arguments: args };
  const { envelope, text } = await visit.call(visit.runtime, { ...visit.caller, scopes, output }, findDomain(name)!, input);
  if (envelope.mode !== 'error') return { data: (envelope as Result<Data>).data, text };
  const { message, details } = envelope.error;
  if (uri && details.violations) throw resourceError(uri, 'INVALID_RESOURCE_URI');
  if (uri && /_NOT_FOUND$|^ENGINE_NOT_SUPPORTED$/.test(details.reason_code)) throw resourceError(uri, 'RESOURCE_NOT_FOUND');
  throw new ProtocolError(ProtocolErrorCode.InternalError, message, { reason_code: details.reason_code });
}

export async function allTables(visit: Visit, args: object, reading: Reading): Promise<ListedTable[]> {
  const tables: ListedTable[][] = [];
  for (let page: string | number | null = 1; page !== null;) {
    const list: List<ListedTable> = (
      await readThrough<List<ListedTable>>(visit, 'db_catalog.list_tables', { ...args, limit: 100_000, page }, reading)
    ).data;
    tables.push(list.items);
    page = list.next_cursor;
  }
  return tables.flat();
}

/** The decoded segments after `prefix`. */
export function segmentsOf(uri: string, prefix: string): string[] {
  try {
    const segments = uri.slice(prefix.length).split('/').map(decodeURIComponent);
    if (uri.startsWith(prefix) && segments.every(Boolean)) return segments;
  } catch {
    // Bad percent-encoding is one more way not to fit.
  }
  throw resourceError(uri, 'INVALID_RESOURCE_URI');
}

const mimeTypeOf = ({ caller }: Visit) => (caller.output === 'json' ? 'application/json' : 'text/plain');

export const TABLE_RESOURCES: Resources = {
  templates: (visit) => [
    {
      name: 'table',
      uriTemplate: 'sluice://table/{connection}/{table}',
      description: "A table's columns, keys, indexes, comments and size. The name may be qualified.",
      mimeType: mimeTypeOf(visit),
    },
  ],

  async list(visit) {
    const lists = visit.runtime.connections(visit.caller).map(async ({ name: connection }) => {
      const tables = await allTables(visit, {}, { connection }).catch((error: ProtocolError) => {
        if ((error.data as { reason_code?: string } | undefined)?.reason_code === ENGINE_NOT_SUPPORTED.name) return [];
        throw error;
      });
      return tables.map(({ sql_name, type }) => ({
        uri: `sluice://table/${encodeURIComponent(connection)}/${encodeURIComponent(sql_name)}`,
        name: sql_name,
        description: `A ${type.replace('_', ' ')} on ${connection}`,
        mimeType: mimeTypeOf(visit),
      }));
    });
    return (await Promise.all(lists)).flat();
  },

  async read(visit, uri) {
    const [connection, table, ...more] = segmentsOf(uri, 'sluice://table/');
    if (!table || more.length > 0) throw resourceError(uri, 'INVALID_RESOURCE_URI');
    const { output } = visit.caller;
    const { data, text } = await readThrough(visit, 'db_catalog.get_table_context', { table }, { connection, output, uri });
    return { mimeType: mimeTypeOf(visit), text: output === 'json' ? JSON.stringify(data) : text };
  },
};
