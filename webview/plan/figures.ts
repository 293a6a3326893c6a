import type { Finding } from '../../src/plan/findings/finding';
import { expectedRows, type Plan, type PlanNode } from '../../src/plan/model';
import { duration, percent, shortCount, titleOf } from '../../src/plan/wording';
import { element, icon, styled } from '../page/dom';

export const shown = (value: number | undefined, format: (value: number) => string) => (value === undefined ? '' : format(value));
export const estimate = (value: number) => `~${shortCount(value)}`;

/** A guess always carries its "~" and its "est.", so that it cannot pass for a count. */
export function rowsText(node: PlanNode): string {
  if (node.loops === 0) return 'never ran';
  if (node.rows !== undefined) return `${shortCount(node.rows)} ${node.rows === 1 ? 'row' : 'rows'}`;
  return shown(expectedRows(node), (rows) => `est. ${estimate(rows)} rows`);
}

export function weightText({ ownMs, share }: PlanNode, { weight }: Plan): string {
  if (weight === 'cost') return `${percent(share)} of cost`;
  return shown(ownMs, (ms) => `${duration(ms)} · ${percent(share)}`);
}

export function spokenLabel(node: PlanNode, plan: Plan, findings: readonly Finding[]): string {
  return [titleOf(node), node.link, node.group, rowsText(node), weightText(node, plan), ...findings.map(nameOf)]
    .filter(Boolean)
    .join(', ');
}

export const heated = (target: HTMLElement, { share }: PlanNode) => styled(target, { '--share': share.toFixed(3) });

const NAMES: Readonly<Record<string, string>> = {
  HIGH_SCAN_TO_RETURN_RATIO: 'Scan discards most rows',
  INDEX_DEFEATED: 'Index defeated by an expression',
  PROFILE_SPILL_OBSERVED: 'Spill to disk',
  CROSS_JOIN_OBSERVED: 'Cross join',
  LONG_RECORDED_DURATION: 'Long run',
  JIT_OUTWEIGHS_RUN: 'JIT outweighs the run',
};

export function nameOf({ code }: Finding): string {
  return Object.hasOwn(NAMES, code) ? NAMES[code]! : code.charAt(0) + code.slice(1).toLowerCase().replaceAll('_', ' ');
}

export function severityIcon(finding: Finding | undefined): HTMLElement | undefined {
  const name = finding && { high: 'error', medium: 'warning', low: 'info' }[finding.severity];
  return name === undefined
    ? undefined
    : element('span', { class: `severity ${finding!.severity}`, title: nameOf(finding!) }, icon(name));
}
