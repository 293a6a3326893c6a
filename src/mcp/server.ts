import {
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type CallToolResult,
  type InputRequiredResult,
  type Tool,
} from '@modelcontextprotocol/server';
import { version } from '../../package.json';
import type { Caller } from '../runtime/caller';
import type { Runtime } from '../runtime/runtime';
import type { Answer } from '../tools/answer';
import type { Domain } from '../tools/child';
import { callTool } from '../tools/dispatch';
import { describeDomain, findDomain, offeredDomains } from '../tools/domains';
import { REQUEST_JSON_SCHEMA } from '../tools/schemas';
import { withElicitation } from './elicitation';

const annotationsOf = ({ writes = false }: Domain) => ({
  readOnlyHint: !writes,
  idempotentHint: !writes,
  destructiveHint: writes,
  openWorldHint: false,
});

export function createServer(runtime: Runtime, caller: Caller, call = callTool): Server {
  const server = new Server({ name: 'sluice', version }, { capabilities: { tools: { listChanged: true } } });

  server.setRequestHandler('tools/list', () => ({
    tools: offeredDomains(runtime, caller).map((domain): Tool => ({
      name: domain.name,
      description: describeDomain(domain),
      inputSchema: REQUEST_JSON_SCHEMA,
      annotations: annotationsOf(domain),
    })),
  }));

  server.setRequestHandler(
    'tools/call',
    async ({ params: { name, arguments: input } }, context): Promise<CallToolResult | InputRequiredResult> => {
      const domain = findDomain(name);
      if (!domain)
        throw new ProtocolError(ProtocolErrorCode.InvalidParams, `No tool ${name}.`, { name, toolErrorCode: 'TOOL_NOT_FOUND' });
      const answer = await (domain.writes
        ? withElicitation(server, context, [caller.identity, name, input], (asking) =>
            call(runtime, { ...caller, ...asking }, domain, input),
          )
        : call(runtime, { ...caller, signal: context.mcpReq.signal }, domain, input));
      if (!('envelope' in answer)) return answer as InputRequiredResult;
      const { envelope, text } = answer as Answer;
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
    },
  );
  return server;
}
