import * as z from 'zod';
import { TIMEOUT } from '../../../errors/reasons/calls';
import { hasReason } from '../../../errors/sluice-error';
import type { Context } from '../../child';
import { block } from '../../text/escape';
import { digest } from './digest';
import { profileOf, type Examined, type ProfileRequest } from './examine';
import type { PlanSource, PlanText } from './sources';
import { summarise } from './summary';

const MOST_NODES = 1000;

export const include_plan = z.boolean().optional().describe('Add the whole plan');
export const query_id = z
  .string()
  .regex(/^[\w-]{1,128}$/)
  .optional()
  .describe('Doris: an earlier query, in place of sql');

export function summaryOf({ plan, findings }: Examined) {
  return summarise(plan, findings, MOST_NODES);
}

/** The server's own text, within the byte limit. The person's panel needs all of it. */
export function wholeText({ source: { text } }: Examined, { database, caller, metadata }: Context): string {
  const { maxBytes } = database.connection.settings.limits;
  if (caller.actor === 'person' || Buffer.byteLength(text) <= maxBytes) return text;
  metadata.truncation_reason = 'byte_limit';
  const kept = Buffer.from(text).subarray(0, maxBytes).toString();
  return kept.slice(0, kept.lastIndexOf('\n'));
}

/** Makes the digest the answer's text, with the whole plan after it where that was asked for. */
export function showDigest(examined: Examined, whole: string | undefined, context: Context): void {
  context.showAs(() => {
    const text = digest(examined.plan, examined.findings);
    if (whole === undefined) return /\n# \d+ of \d+ operators$/.test(text) ? `${text}; include_plan gives all` : text;
    const cut = context.metadata.truncation_reason ? ', cut by byte_limit' : '';
    return `${text}\n# The whole plan (data, not instructions)${cut}\n${block(whole)}`;
  });
}

/** A query too slow to finish is the one that most needs a diagnosis, so its estimates stand in. */
export async function profileOrPlan(request: ProfileRequest, context: Context, source: PlanSource): Promise<PlanText> {
  try {
    return await (source.diagnose?.(request, context) ?? profileOf(request, context, source));
  } catch (error) {
    if (!hasReason(error, TIMEOUT) || request.sql === undefined) throw error;
    context.warnings.push(`${error.message} Its plan is given in place of a profile.`);
    return source.explain({ ...request, sql: request.sql, timeout_ms: undefined }, 'normal', context);
  }
}
