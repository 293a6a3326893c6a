import { ProtocolError, ProtocolErrorCode, type CallToolResult, type Tool } from '@modelcontextprotocol/server';
import { contributes } from '../../package.json';
import type { Answer } from '../tools/answer';
import type { Child, Domain } from '../tools/child';
import { describeDomain, DOMAINS, offeredDomains } from '../tools/domains';
import type { ManifestEntry } from '../tools/manifest';
import { inputSchemaOf } from '../tools/schemas';
import { visibleDomain, withoutHiddenAdvice } from '../tools/scopes';
import type { Visit } from './edition';

const annotationsOf = ({ writes = false }: Domain) => ({
  readOnlyHint: !writes,
  idempotentHint: !writes,
  destructiveHint: writes,
  openWorldHint: false,
});

const flatName = (domain: Domain, child: Child) => `${domain.name}_${child.name}`;

/** A whole domain's is generated ahead, so that listing the tools does not have to load every child. */
function descriptionOf(visible: Domain, whole: Domain): string {
  if (visible !== whole) return describeDomain(visible);
  return contributes.languageModelTools.find(({ name }) => name === whole.name)!.modelDescription;
}

export async function listTools(visit: Visit): Promise<Tool[]> {
  const { runtime, caller, edition, mode } = visit;
  const tools: Tool[] = [];
  for (const domain of offeredDomains(runtime, caller)) {
    const visible = visibleDomain(domain, caller);
    if (visible !== domain && visible.children.length === 0) continue;
    const own =
      mode === 'flat'
        ? await childTools(visit, domain, visible.children)
        : [{ name: domain.name, description: descriptionOf(visible, domain), inputSchema: edition.inputSchema }];
    for (const { name, description, ...tool } of own) {
      const outward = { name: edition.outward(name), description: edition.outward(description) };
      tools.push({ ...outward, ...tool, outputSchema: edition.outputSchema, annotations: annotationsOf(domain) });
    }
  }
  return tools;
}

/** There is no manifest in flat mode, so with one connection each description says how the child stands on it. */
async function childTools({ runtime, caller, call, edition }: Visit, domain: Domain, children: readonly Child[]) {
  const several = runtime.connections(caller).length > 1;
  const answer = several ? undefined : await call(runtime, { ...caller, output: 'json' }, domain, {});
  const { children: entries } = (answer ? edition.present(answer).envelope : {}) as { children?: ManifestEntry[] };
  return children.map((child) => {
    const schema = withoutHiddenAdvice(inputSchemaOf(child), caller);
    const properties = { ...schema.properties, ...(several && 'variants' in child && { connection: { type: 'string' } }) };
    const entry = entries?.find(({ name }) => name === child.name);
    return {
      name: flatName(domain, child),
      title: child.title,
      description: entry?.description ?? child.description,
      inputSchema: { ...schema, type: 'object', properties } as Tool['inputSchema'],
    };
  });
}

/** The call that a tool's name and input stand for. Nothing for a tool that this caller may not discover. */
export function resolveTool({ caller, edition, mode }: Visit, tool: string, input: Record<string, unknown> | undefined) {
  const name = edition.inward(tool);
  const domain = DOMAINS.find((domain) => (mode === 'flat' ? name.startsWith(`${domain.name}_`) : name === domain.name));
  if (!domain || edition.outward(name) !== tool) return undefined;
  const { children } = visibleDomain(domain, caller);
  if (mode !== 'flat') return children.length > 0 ? { domain, input } : undefined;
  const child = children.find((child) => flatName(domain, child) === name);
  const { connection, ...args } = input ?? {};
  return child && { domain, input: { connection, child_tool: child.name, arguments: args } };
}

export function toolResult({ caller, edition }: Visit, name: string, answer: Answer): CallToolResult {
  if (answer.envelope.mode === 'error' && answer.envelope.error.details.malformed_request) {
    const { message, details } = answer.envelope.error;
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, message, { name, violations: details.violations });
  }
  const { envelope, text } = edition.present(answer);
  return {
    content: [{ type: 'text', text }],
    // Several hosts would give the model this instead of the compact text.
    ...(caller.output === 'json' && { structuredContent: { ...envelope } }),
    ...(answer.envelope.mode === 'error' && { isError: true }),
  };
}
