import type { IncomingHttpHeaders } from 'node:http';
import { answerDirectly, MODERN_VERSION, plainCallIn } from '../direct-call';
import type { Visit } from '../edition';

const OLDER_VERSIONS = ['2025-11-25', '2025-06-18'];

/** Answers a plain read whose headers are in order too. */
export function answerRequestDirectly(visit: Visit, headers: IncomingHttpHeaders, body: unknown): Promise<object> | undefined {
  const call = plainCallIn(body);
  const { accept = '', 'content-type': type = '', 'mcp-protocol-version': version } = headers;
  if (!call || !/^application\/json(;|$)/.test(type) || !accept.includes('application/json')) return undefined;
  const modern = version === MODERN_VERSION;
  const agrees = modern
    ? headers['mcp-method'] === call.method && headers['mcp-name'] === call.params.name
    : OLDER_VERSIONS.includes(String(version));
  return agrees ? answerDirectly(visit, call, modern) : undefined;
}
