import { ProtocolError, ProtocolErrorCode, Server } from '@modelcontextprotocol/server';
import type { CallToolResult, InputRequiredResult, ServerContext } from '@modelcontextprotocol/server';
import { version } from '../../package.json';
import { messageOf } from '../errors/sluice-error';
import type { Caller } from '../runtime/caller';
import type { Runtime } from '../runtime/runtime';
import type { Answer } from '../tools/answer';
import { callTool } from '../tools/dispatch';
import { pageOf } from '../tools/lists';
import type { Offer, Visit } from './edition';
import { withElicitation } from './elicitation';
import { getPrompt, listPrompts } from './prompts';
import { listTools, resolveTool, toolResult } from './tools';

export function createServer(runtime: Runtime, caller: Caller, { mode, edition, call = callTool }: Offer): Server {
  // Only a client that stays connected can be told that `db_write` has come or gone.
  const capabilities = { tools: { listChanged: caller.surface === 'stdio' }, resources: {}, prompts: {} };
  const server = new Server({ name: edition.serviceName, version }, { capabilities });
  const visitOf = ({ mcpReq: { signal } }: ServerContext): Visit => ({
    runtime,
    caller: { ...caller, signal },
    mode,
    edition,
    call,
  });

  function paged<Item extends { name: string }>(all: Item[], cursor: string | undefined) {
    try {
      // A number would be taken for a page, and the protocol's cursors are always ours.
      if (cursor !== undefined && !cursor.includes('.')) throw new Error('This is no cursor of this list.');
      const context = { runtime, caller, metadata: {}, warnings: [], showAs() {} };
      const { items, next_cursor } = pageOf(all, { limit: edition.pageSize, page: cursor }, context, (item) => item.name);
      return [items, next_cursor === null ? {} : { nextCursor: next_cursor }] as const;
    } catch (error) {
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, messageOf(error), { cursorError: 'INVALID_CURSOR' });
    }
  }

  server.setRequestHandler('tools/list', async ({ params }, context) => {
    const [tools, more] = paged(await listTools(visitOf(context)), params?.cursor);
    return { tools, ...more };
  });
  server.setRequestHandler('tools/call', ({ params }, context) => useTool(server, context, visitOf(context), params));

  server.setRequestHandler('resources/list', async ({ params }, context) => {
    const [resources, more] = paged(await edition.resources.list(visitOf(context)), params?.cursor);
    return { resources, ...more };
  });
  server.setRequestHandler('resources/templates/list', (_, context) => ({
    resourceTemplates: edition.resources.templates(visitOf(context)),
  }));
  server.setRequestHandler('resources/read', async ({ params: { uri } }, context) => ({
    contents: [{ uri, ...(await edition.resources.read(visitOf(context), uri)) }],
  }));

  server.setRequestHandler('prompts/list', ({ params }, context) => {
    const [prompts, more] = paged(listPrompts(visitOf(context)), params?.cursor);
    return { prompts, ...more };
  });
  server.setRequestHandler('prompts/get', ({ params }, context) => getPrompt(visitOf(context), params.name, params.arguments));
  return server;
}

async function useTool(
  server: Server,
  context: ServerContext,
  visit: Visit,
  { name, arguments: given }: { name: string; arguments?: Record<string, unknown> },
): Promise<CallToolResult | InputRequiredResult> {
  const { runtime, caller, call } = visit;
  const { domain, input } = resolveTool(visit, name, given) ?? {};
  if (!domain)
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, `No tool ${name}.`, { name, toolErrorCode: 'TOOL_NOT_FOUND' });
  const outcome = await (domain.writes
    ? withElicitation(server, context, [caller.identity, name, input], (asking) =>
        call(runtime, { ...caller, ...asking }, domain, input),
      )
    : call(runtime, caller, domain, input));
  return 'envelope' in outcome ? toolResult(visit, name, outcome as Answer) : (outcome as InputRequiredResult);
}
