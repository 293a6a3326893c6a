import { classifyInboundRequest, ProtocolError, SERVER_INFO_META_KEY } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { version } from '../../package.json';
import { isRecord } from '../plan/text/fields';
import type { Visit } from './edition';
import { resolveTool, toolResult } from './tools';

export const MODERN_VERSION = '2026-07-28';

const anyObject = z.custom<Record<string, unknown>>(isRecord).optional();
const plainCallSchema = z.strictObject({
  jsonrpc: z.literal('2.0'),
  id: z.union([z.string(), z.int()]),
  method: z.literal('tools/call'),
  params: z.strictObject({ name: z.string(), arguments: anyObject, _meta: anyObject }),
});

export type PlainCall = z.output<typeof plainCallSchema>;

export const plainCallIn = (message: unknown): PlainCall | undefined => plainCallSchema.safeParse(message).data;

/**
 * The answer to a well-formed read, which is nearly all that a server is sent. The SDK's own route costs as much as a small
 * query does. Whatever is unusual gives nothing here, and is left to it.
 */
export function answerDirectly(visit: Visit, call: PlainCall, modern: boolean): Promise<object> | undefined {
  const { id, params } = call;
  const { domain, input } = resolveTool(visit, params.name, params.arguments) ?? {};
  if (!domain || domain.writes || eraOf(call, modern) !== (modern ? 'modern' : 'legacy')) return undefined;

  const envelope = modern && {
    resultType: 'complete',
    _meta: { [SERVER_INFO_META_KEY]: { name: visit.edition.serviceName, version } },
  };
  return visit.call(visit.runtime, visit.caller, domain, input).then((answer) => {
    try {
      return { jsonrpc: '2.0', id, result: { ...toolResult(visit, params.name, answer), ...envelope } };
    } catch (error) {
      if (!(error instanceof ProtocolError)) throw error;
      return { jsonrpc: '2.0', id, error: { code: error.code, message: error.message, data: error.data } };
    }
  });
}

function eraOf(body: PlainCall, modern: boolean): string {
  if (!body.params._meta) return 'legacy';
  const protocolVersionHeader = modern ? MODERN_VERSION : undefined;
  return classifyInboundRequest({ httpMethod: 'POST', protocolVersionHeader, mcpMethodHeader: body.method, body }).kind;
}
