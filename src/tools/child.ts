import type * as z from 'zod';
import type { Caller } from '../runtime/caller';
import type { Requirements } from '../runtime/capabilities/availability';
import { SPANNING_CHILDREN } from '../runtime/capabilities/doris-nodes';
import type { Database } from '../runtime/database';
import type { Runtime } from '../runtime/runtime';

/** What a child says about its answer, beside the payload. */
export interface Notes {
  /** Any warning makes the answer's status `partial`. */
  readonly warnings: string[];
  /** Joins the envelope's `metadata`. */
  readonly metadata: Record<string, unknown>;
}

export interface LocalContext extends Notes {
  readonly runtime: Runtime;
  readonly caller: Caller;
  /** In place of `render`, for text that is best made from more than the payload holds. */
  showAs(text: () => string): void;
}

export interface Context extends LocalContext {
  readonly database: Database;
}

/** One way to run a child, with what it needs. */
export interface Variant<Arguments = unknown, Data = unknown> extends Requirements {
  run(args: Arguments, context: Context): Promise<Data>;
}

interface Description<Input extends z.ZodType, Output extends z.ZodType> {
  readonly name: string;
  readonly title: string;
  /** One or two short sentences for a model. */
  readonly description: string;
  readonly input: Input;
  readonly output: Output;
  /** The arguments shown in the domain's own description, so that a common call needs no discovery. */
  readonly featured?: readonly (keyof z.input<Input> & string)[];
  /** Compact text for a model. Without it, the payload is laid out as `key: value` lines and tables. */
  render?(data: z.output<Output>, metadata: Notes['metadata']): string;
}

/** A child runs on a server by one of its variants, or needs no connection at all. */
export type Child<
  Input extends z.ZodType = z.ZodType<Record<string, unknown>, Record<string, unknown>>,
  Output extends z.ZodType = z.ZodType,
> = Description<Input, Output> &
  (
    | { readonly variants: readonly Variant<z.output<Input>, z.output<Output>>[] }
    | { runLocally(args: z.output<Input>, context: LocalContext): z.output<Output> }
  );

export function defineChild<Input extends z.ZodType, Output extends z.ZodType>(child: Child<Input, Output>): Child {
  const spanning = 'variants' in child && SPANNING_CHILDREN.has(child.name);
  const marked = spanning ? { ...child, variants: child.variants.map((variant) => ({ ...variant, spansNodes: true })) } : child;
  return marked as unknown as Child;
}

export interface Domain {
  /** The tool's name, such as `db_query`. */
  readonly name: string;
  readonly title: string;
  /** A few words; the children's names follow them in the tool's description. */
  readonly summary: string;
  /** A codicon name. */
  readonly icon: string;
  /** It changes data, and is offered only while some connection allows that. */
  readonly writes?: boolean;
  /** The editor's context key under which it is offered. */
  readonly when?: string;
  readonly children: readonly Child[];
}
