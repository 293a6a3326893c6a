import * as z from 'zod';
import { SEVERITIES } from '../../plan/findings/finding';
import { escapeText } from '../text/escape';
import { fields, type Fields } from './records';

const MOST_OF_A_KIND = 10;

const findingSchema = z.object({
  code: z.string(),
  severity: z.enum(SEVERITIES),
  object: z.string(),
  job_id: z.string().optional(),
  message: z.string(),
  evidence: fields,
  fix: z.string(),
});

export type Finding = z.output<typeof findingSchema>;

/** The worst come first. Past ten of a kind, the tenth counts the rest. */
export const findings = z.array(findingSchema).transform((all) =>
  [...Map.groupBy(all, ({ code }) => code).values()]
    .flatMap((kind) => {
      const [shown, more] = [kind.slice(0, MOST_OF_A_KIND), kind.length - MOST_OF_A_KIND];
      return more > 0 ? shown.with(-1, { ...shown.at(-1)!, evidence: { ...shown.at(-1)!.evidence, more_alike: more } }) : shown;
    })
    .sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity)),
);

/** A kind of finding. Applied to a condition, it gives one finding or none, ready to be spread into a list. */
export function rule(code: string, severity: Finding['severity'], message: string) {
  return (holds: unknown, object: unknown, evidence: Fields, fix: string): Finding[] =>
    holds ? [{ code, severity, object: String(object), message, evidence, fix }] : [];
}

export function renderFinding({ code, severity, object, message, evidence, fix }: Finding): string {
  const numbers = Object.entries(evidence).flatMap(([name, value]) => ((value ?? null) === null ? [] : `${name}=${value}`));
  return escapeText(
    `${severity} ${code} ${object}: ${message}${numbers.length > 0 ? ` (${numbers.join(', ')})` : ''}. Fix: ${fix}`,
  );
}
