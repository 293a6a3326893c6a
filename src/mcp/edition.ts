import type { Caller } from '../runtime/caller';
import type { Runtime } from '../runtime/runtime';
import type { Answer } from '../tools/answer';
import type { callTool } from '../tools/dispatch';
import { REQUEST_JSON_SCHEMA } from '../tools/schemas';
import { PROMPTS, type Prompt } from './prompts';
import { TABLE_RESOURCES, type Resources } from './resources';

/** The names and shapes in which the tools are shown. Only the edge knows them: every call takes the same path. */
export interface Edition {
  /** Our tool, scope or text in the edition's names, and a name of the edition in ours. */
  outward(text: string): string;
  inward(name: string): string;
  present(answer: Answer): { readonly text: string; readonly envelope: object };
  readonly inputSchema: { type: 'object' };
  readonly outputSchema?: { type: 'object' };
  /** The most that any caller gets. */
  readonly scopes?: ReadonlySet<string>;
  readonly resources: Resources;
  readonly prompts: readonly Prompt[];
  readonly pageSize: number;
  readonly serviceName: string;
  /** Where the protocol is served. */
  readonly paths: readonly string[];
  readonly healthPath?: string;
  /** The database check's name in `/ready`. */
  readonly databaseWord: string;
  /** Plain HTTP off loopback is only warned of. */
  readonly toleratesPlainHttp?: boolean;
}

export const OWN_EDITION: Edition = {
  outward: (text) => text,
  inward: (name) => name,
  present: (answer) => answer,
  inputSchema: REQUEST_JSON_SCHEMA,
  resources: TABLE_RESOURCES,
  prompts: PROMPTS,
  pageSize: 200,
  serviceName: 'sluice',
  paths: ['/mcp'],
  databaseWord: 'database',
};

/** What a server offers, on either transport. */
export interface Offer {
  readonly mode: 'hierarchical' | 'flat';
  readonly edition: Edition;
  /** In place of `callTool`, to hand calls to the editor. */
  readonly call?: typeof callTool;
}

/** One request's caller, and what serves it. */
export interface Visit extends Required<Offer> {
  readonly runtime: Runtime;
  readonly caller: Caller;
}
