import { ProtocolError, ProtocolErrorCode, Server, type CallToolResult, type Tool } from '@modelcontextprotocol/server';
import { version } from '../../package.json';
import type { Caller } from '../runtime/caller';
import type { Runtime } from '../runtime/runtime';
import { callTool } from '../tools/dispatch';
import { describeDomain, DOMAINS, findDomain } from '../tools/domains';
import { REQUEST_JSON_SCHEMA } from '../tools/schemas';

const ANNOTATIONS = { readOnlyHint: true, idempotentHint: true, destructiveHint: false, openWorldHint: false };

export function createServer(runtime: Runtime, caller: Caller, call = callTool): Server {
  const server = new Server({ name: 'sluice', version }, { capabilities: { tools: {} } });

  server.setRequestHandler('tools/list', () => ({
    tools: DOMAINS.map((domain): Tool => ({
      name: domain.name,
      description: describeDomain(domain),
      inputSchema: REQUEST_JSON_SCHEMA,
      annotations: ANNOTATIONS,
    })),
  }));

  server.setRequestHandler('tools/call', async ({ params: { name, arguments: input } }, context): Promise<CallToolResult> => {
    const domain = findDomain(name);
    if (!domain)
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `No tool ${name}.`, { name, toolErrorCode: 'TOOL_NOT_FOUND' });
    const { envelope, text } = await call(runtime, { ...caller, signal: context.mcpReq.signal }, domain, input);
    if (envelope.mode === 'error' && envelope.error.details.malformed_request) {
      const { message, details } = envelope.error;
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, message, { name, violations: details.violations });
    }
    return {
      content: [{ type: 'text', text }],
      // Several hosts would give the model this instead of the compact text.
      ...(caller.output === 'json' && { structuredContent: { ...envelope } }),
      ...(envelope.mode === 'error' && { isError: true }),
    };
  });
  return server;
}
