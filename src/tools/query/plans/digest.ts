import type { Finding } from '../../../plan/findings/finding';
import { expectedRows, PRODUCTS, type Plan, type PlanNode } from '../../../plan/model';
import { clip, duration, percent, shortCount, titleOf } from '../../../plan/wording';
import { escapeText } from '../../text/escape';

/** In `mostTokens`, which counts ordinary text about twice over. */
export const DIGEST_BUDGET = 1350;
const MOST_OPERATORS = 14;

/** More than any tokenizer makes of the text, whatever its script. */
function mostTokens(text: string): number {
  return text.replace(/ ?[a-z]{1,2}|\d{1,3}/g, '.').replace(/\P{ASCII}/gu, '...').length + 1;
}

/** A plan for a model: what is wrong first, then the operators that matter. */
export function digest(plan: Plan, findings: readonly Finding[], budget = DIGEST_BUDGET): string {
  const head = [`# ${headline(plan)}`, ...(plan.partial ? [`# Partial: ${escapeText(clip(plan.partial, 100))}`] : [])];
  let left = budget - mostTokens(head.join('\n'));
  const fits = (text: string, reserve: number) => mostTokens(text) <= left - reserve && (left -= mostTokens(text)) >= 0;

  const shown = findings.filter((finding) => fits(findingLines(finding), budget / 3));
  const lines = [...head, ...shown.map(findingLines)];
  if (findings.length === 0) lines.push('# No findings');
  if (shown.length < findings.length) lines.push(`# ${findings.length - shown.length} more findings left out`);

  const named = new Set(shown.map((finding) => finding.node));
  const importance = (node: PlanNode) => Number(named.has(node.id)) + node.share + (/scan|join|loop/.test(node.role) ? 0.02 : 0);
  const candidates = plan.nodes.filter((node) => node.id === 1 || importance(node) >= 0.01 || !isPlumbing(node));
  const ranked = candidates.sort((a, b) => Number(b.id === 1) - Number(a.id === 1) || importance(b) - importance(a));
  const kept = new Set(ranked.slice(0, MOST_OPERATORS).filter((node) => fits(`    ${operatorLine(node, plan)}`, 0)));
  const depths = [...new Set([...kept].map((node) => node.depth))].sort((a, b) => a - b);
  for (const node of plan.nodes) {
    if (kept.has(node)) lines.push(' '.repeat(depths.indexOf(node.depth)) + operatorLine(node, plan));
  }
  if (kept.size < plan.nodes.length) lines.push(`# ${kept.size} of ${plan.nodes.length} operators`);
  return lines.join('\n');
}

const isPlumbing = ({ role, operator }: PlanNode) => role === 'hash' || /^LOCAL_EX|SINK$|Project$|^Bitmap Index/.test(operator);

function headline({ engine, measured, executionMs, planningMs, weight }: Plan): string {
  if (!measured) return `${PRODUCTS[engine]} plan, not run: all figures are estimates`;
  const times = [executionMs !== undefined && `ran ${duration(executionMs)}`, planningMs && `planned ${duration(planningMs)}`];
  return [`${PRODUCTS[engine]} profile`, ...times, weight === 'time' && 'times are own times'].filter(Boolean).join(', ');
}

function findingLines({ severity, code, node, evidence, fix }: Finding): string {
  return `${severity} ${code}${node ? ` [${node}]` : ''}: ${escapeText(clip(evidence, 240))}\n fix: ${escapeText(fix)}`;
}

function operatorLine(node: PlanNode, { measured, weight }: Plan): string {
  const { rows, loops = 1, ownMs, cost, share } = node;
  const expected = expectedRows(node);
  const surprising = rows === undefined || (expected !== undefined && Math.abs(Math.log10((rows + 1) / (expected + 1))) >= 1);
  const tests = [node.condition, node.filter].flatMap((text) => (text ? clip(terse(text), 70) : []));
  const figures = [
    rows !== undefined && `rows=${shortCount(rows)}`,
    surprising && expected !== undefined && `${measured ? 'est' : 'rows'}~${shortCount(expected)}`,
    loops > 1 && `loops=${shortCount(loops)}`,
    ownMs !== undefined && share >= 0.01 && `${duration(ownMs).replace(' ', '')} ${percent(share)}`,
    weight === 'cost' && cost !== undefined && (share >= 0.05 || node.id === 1) && `cost~${shortCount(cost)}`,
  ];
  const words = [
    node.link && `${clip(node.link, 30)}:`,
    clip(titleOf(node), 100),
    ...tests,
    ...(loops === 0 ? ['never ran'] : figures),
  ];
  return `[${node.id}] ${escapeText(words.filter(Boolean).join(' '))}`;
}

/** Drops the brackets and the types of constants that servers print for their own sake. */
function terse(condition: string): string {
  return condition
    .slice(0, 300)
    .replace(/(?<=')::[a-z]+( varying| precision| with(out)? time zone)?(\[\])?/g, '')
    .replace(/^\(([^()]*)\)$/, '$1');
}
