import { expectedRows, type PlanNode } from '../../src/plan/model';
import { count, duration, percent, subjectOf, titleOf } from '../../src/plan/wording';
import { element, styled } from '../page/dom';
import { estimate, heated, severityIcon, shown } from './figures';
import { operatorGrid, type Column } from './grid';
import type { Scene } from './scene';

export function operatorName(node: PlanNode, indented: boolean): HTMLElement {
  const name = element(
    'span',
    { class: 'clipped', title: titleOf(node) },
    node.link && element('span', { class: 'muted' }, `${node.link}: `),
    node.operator,
    element('span', { class: 'muted' }, ` ${subjectOf(node)}`),
  );
  return styled(name, { 'margin-left': `${indented ? Math.min(node.depth, 14) * 10 : 0}px` });
}

export function showTable(scene: Scene, host: HTMLElement): void {
  const { nodes, weight } = scene.plan;
  const inPlanOrder = () => !scene.state.sort || (scene.state.sort.column === 0 && !scene.state.sort.descending);
  /** A column that no operator has a value for is left out. */
  const figure = (
    title: string,
    width: number,
    valueOf: (node: PlanNode) => number | undefined,
    format: (value: number) => string,
  ): Column<PlanNode>[] =>
    nodes.some((node) => valueOf(node) !== undefined)
      ? [{ title, width, sortKey: valueOf, draw: (node) => shown(valueOf(node), format) }]
      : [];
  const share: Column<PlanNode> = {
    title: weight === 'time' ? 'Share' : 'Cost share',
    width: 104,
    sortKey: (node) => node.share,
    draw: (node) => [
      heated(element('span', { class: 'meter' }), node),
      element('span', { class: 'percent' }, percent(node.share)),
    ],
  };
  const group: Column<PlanNode> = {
    title: 'Runs in',
    width: 96,
    sortKey: (node) => node.group ?? '',
    draw: (node) => node.group,
  };
  const columns: Column<PlanNode>[] = [
    ...figure('#', 48, (node) => node.id, String),
    {
      title: 'Operator',
      sortKey: titleOf,
      draw: (node) => [operatorName(node, inPlanOrder()), severityIcon(scene.findingsOf(node)[0])],
    },
    ...figure('Own time', 88, (node) => node.ownMs, duration),
    ...(weight === 'none' ? [] : [share]),
    ...figure('With inputs', 96, (node) => node.totalMs, duration),
    ...figure('Rows', 96, (node) => node.rows, count),
    ...figure('Est. rows', 84, expectedRows, estimate),
    ...figure('Loops', 70, (node) => node.loops, count),
    ...figure('Est. cost', 84, (node) => (weight === 'cost' ? node.cost : undefined), estimate),
    ...(nodes.some((node) => node.group) ? [group] : []),
  ];
  operatorGrid(scene, host, { label: 'Operators', items: nodes, columns, nodeOf: (node) => node });
}
