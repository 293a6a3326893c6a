import { addDetail, createNode, type Draft, type PlanNode } from '../model';
import { unreadable } from '../refusals';
import { numberOf } from '../text/fields';
import type { Line } from '../text/frames';
import { flatten, Outline } from '../tree';
import { roleOf, withoutSlots } from './plan-info';

const STAGE = /^\s*={5,} [A-Z ]+ PLAN/;
const OPERATOR = /^([\s|+-]*)([A-Za-z]+)(?:\[([^\]]*)\])?(.*)$/;

/** EXPLAIN SHAPE PLAN, and the planner's own trees. Of several stages, the last is the plan that runs. */
export function readDorisShape(source: Line[]): Draft {
  const outline = new Outline();
  const draft: Draft = { engine: 'doris', format: 'shape', roots: outline.roots, details: new Map() };
  const lines = source.slice(source.findLastIndex(({ text }) => STAGE.test(text)) + 1);
  const last = lines.findLastIndex(({ text }) => /^[\s|+]*--+[A-Za-z]/.test(text));
  for (const [position, line] of lines.entries()) {
    const [, lead, operator, tag, rest = ''] = OPERATOR.exec(line.text) ?? [];
    if (operator && (position === 0 || lead!.endsWith('-')))
      outline.add(readOperator(operator, tag, rest.trim()), lead!.length).row = line.row;
    else if (position < last && line.text.trim()) throw unreadable(line, 'is not an operator');
    else if (line.text.trim()) addDetail(draft, 'Notes', line.text.trim());
  }
  if (/^\s*[-+]/.test(lines[0]?.text ?? '')) draft.partial = 'The text starts below the top of the plan.';
  for (const { role, children, operator, details } of flatten(draft.roots)) {
    const needed =
      role === 'join' || role === 'loop' ? 2 : Number(role !== 'scan' && (role !== 'other' || /Project|Sink/.test(operator)));
    if (children.length < needed) draft.partial ??= `${operator} lacks an input.`;
    if (children[1] && details.get('Kind')?.includes('broadcast')) children[1].broadcast = true;
  }
  return draft;
}

function readOperator(operator: string, tag: string | undefined, rest: string): PlanNode {
  const node = createNode(operator, roleOf(operator));
  if (tag && node.role === 'scan') node.relation = { name: tag };
  else if (tag && !/^\d+$/.test(tag)) addDetail(node, 'Kind', tag);
  if (rest) addDetail(node, 'Arguments', rest);
  const [, hashed] = /hashCondition=(\(.+?\)) otherCondition/.exec(rest.slice(0, 4000)) ?? [];
  if (node.role === 'filter') node.filter = withoutSlots(rest);
  else if (hashed && hashed !== '()') node.condition = withoutSlots(hashed);
  else if (node.role === 'loop' && !/CROSS_JOIN/.test(`${tag} ${rest}`)) node.condition = rest || undefined;
  node.estimatedRows = numberOf(/\bstats=([\d,.]+)/.exec(rest)?.[1]?.replaceAll(',', ''));
  return node;
}
