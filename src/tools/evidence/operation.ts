import type * as z from 'zod';
import { MYSQL_FAMILY, POSTGRES_FAMILY, type EngineName } from '../../engines/session';
import { assess } from '../../runtime/capabilities/availability';
import { defineChild, type Child, type Context, type Notes } from '../child';
import { unavailable } from '../failure';
import { escapeText } from '../text/escape';
import { outline } from '../text/outline';
import { renderFinding, type Finding } from './findings';
import type { Fields } from './records';
import { evidenceOf, warn } from './sources';

const on = (...engines: EngineName[]) => ({ engines, callableWhenDegraded: true });

/** The start of a variant. An operator would rather have part of an answer, with a warning, than none. */
export const ON_POSTGRES = on(...POSTGRES_FAMILY);
export const ON_CLOUDBERRY = on('cloudberry');
export const ON_MYSQL = on(...MYSQL_FAMILY);
export const ON_DORIS = on('doris');
export const ON_REDIS = on('redis');

/** A child whose text gives its findings first, and last the evidence that it used. */
export function defineOperation<Input extends z.ZodType, Output extends z.ZodType>(child: Child<Input, Output>): Child {
  return defineChild({ ...child, render: (data, metadata) => renderOperation(data as Fields, metadata, child.render) });
}

function renderOperation<Data>({ findings, ...rest }: Fields, metadata: Notes['metadata'], body?: Renderer<Data>): string {
  const sources = new Set(evidenceOf({ metadata }).flatMap(({ source, success }) => (success ? source : [])));
  const found = findings as Finding[] | undefined;
  return [
    ...(found?.length === 0 ? ['# No findings'] : (found ?? []).map(renderFinding)),
    (body ?? outline)(rest as Data, metadata),
    ...(sources.size > 0 ? [`# Evidence: ${escapeText([...sources].join(', '))}`] : []),
  ].join('\n');
}

type Renderer<Data> = (data: Data, metadata: Notes['metadata']) => string;

/** Runs another child as a part of this one's answer. */
export async function runPart<Data = Fields>(child: Child, args: Fields, context: Context): Promise<Data> {
  const variants = 'variants' in child ? child.variants : [];
  const availability = await assess(variants, context.database, 'working');
  if (!availability.callable) throw unavailable(child.name, availability);
  for (const limitation of availability.limitations ?? []) warn(context, limitation);
  const { engine } = context.database.server;
  const variant = variants.find(({ name, engines }) => name === availability.active_variant && engines.includes(engine));
  return (await variant!.run(args, { ...context, metadata: { evidence: evidenceOf(context) } })) as Data;
}
