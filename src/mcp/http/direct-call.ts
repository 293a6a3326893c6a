import { classifyInboundRequest, ProtocolError, SERVER_INFO_META_KEY } from '@modelcontextprotocol/server';
import type { IncomingHttpHeaders } from 'node:http';
import * as z from 'zod';
import { version } from '../../../package.json';
import type { Visit } from '../edition';
import { resolveTool, toolResult } from '../tools';

const MODERN_VERSION = '2026-07-28';
const OLDER_VERSIONS = ['2025-11-25', '2025-06-18'];

const plainCall = z.strictObject({
  jsonrpc: z.literal('2.0'),
  id: z.union([z.string(), z.int()]),
  method: z.literal('tools/call'),
  params: z.strictObject({ name: z.string(), arguments: z.looseObject({}).optional(), _meta: z.looseObject({}).optional() }),
});

/**
 * The answer to a well-formed read, which is nearly all that a service is sent. The SDK builds a server, a transport and web
 * streams for each request, which costs as much as a small query does. Whatever is unusual gives nothing here, and is left to it.
 */
export async function answerDirectly(visit: Visit, headers: IncomingHttpHeaders, body: unknown): Promise<object | undefined> {
  const { data: message } = plainCall.safeParse(body);
  const { accept = '', 'content-type': type = '' } = headers;
  if (!message || !/^application\/json(;|$)/.test(type) || !accept.includes('application/json')) return undefined;
  const { id, method, params } = message;

  const protocolVersionHeader = String(headers['mcp-protocol-version']);
  const modern = protocolVersionHeader === MODERN_VERSION;
  if (
    modern
      ? headers['mcp-method'] !== method || headers['mcp-name'] !== params.name
      : !OLDER_VERSIONS.includes(protocolVersionHeader)
  )
    return undefined;
  const { kind } = classifyInboundRequest({ httpMethod: 'POST', protocolVersionHeader, mcpMethodHeader: method, body });
  const { domain, input } = resolveTool(visit, params.name, params.arguments) ?? {};
  if (kind !== (modern ? 'modern' : 'legacy') || !domain || domain.writes) return undefined;

  const answer = await visit.call(visit.runtime, visit.caller, domain, input);
  const envelope = modern && {
    resultType: 'complete',
    _meta: { [SERVER_INFO_META_KEY]: { name: visit.edition.serviceName, version } },
  };
  try {
    return { jsonrpc: '2.0', id, result: { ...toolResult(visit, params.name, answer), ...envelope } };
  } catch (error) {
    if (!(error instanceof ProtocolError)) throw error;
    return { jsonrpc: '2.0', id, error: { code: error.code, message: error.message, data: error.data } };
  }
}
