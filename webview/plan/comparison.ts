import type { Pair } from '../../src/plan/compare';
import { expectedRows, type Plan, type PlanNode } from '../../src/plan/model';
import { duration, shortCount } from '../../src/plan/wording';
import { element } from '../page/dom';
import { iconButton } from '../page/toolkit';
import { estimate, shown } from './figures';
import { operatorGrid, type Column } from './grid';
import type { Scene } from './scene';
import { operatorName } from './table';

const SIGNS = { same: '', changed: '≠', added: '+', removed: '−' };

export function showComparison(scene: Scene, host: HTMLElement): void {
  const [before, after] = [scene.baseline!, scene.plan];
  const both = (has: (plan: Plan) => boolean) => has(before) && has(after);
  // A measurement is never set against a guess.
  const weight = both((plan) => plan.weight === 'time')
    ? difference('Own time', (node) => node.ownMs, duration, true)
    : difference('Est. cost', (node) => node.cost, estimate, true);
  const rows = both((plan) => plan.measured)
    ? difference('Rows', (node) => node.rows, shortCount)
    : difference('Est. rows', expectedRows, estimate);
  const columns: Column<Pair>[] = [
    {
      title: '',
      width: 28,
      draw: ({ change }) => element('span', { class: 'sign', title: change, 'aria-label': change, role: 'img' }, SIGNS[change]),
    },
    { title: 'Before', draw: (pair) => pair.before && operatorName(pair.before, true) },
    { title: 'After', draw: (pair) => pair.after && operatorName(pair.after, true) },
    ...(both((plan) => plan.weight === 'time') || both(({ nodes }) => nodes.some((node) => node.cost)) ? weight : []),
    ...rows,
  ];
  const tally = (['added', 'removed', 'changed'] as const).map((change) => {
    const { length } = scene.pairs.filter((pair) => pair.change === change);
    return length > 0 && element('span', { class: `change ${change}` }, `${length} ${change}`);
  });
  const swap = iconButton('arrow-swap', 'Swap Before and After', () => scene.send({ type: 'swap' }));
  host.append(
    element(
      'div',
      { class: 'caption' },
      element('b', {}, verdict(before, after)),
      ...tally,
      element('span', { class: 'spacer' }),
      swap,
    ),
  );
  operatorGrid(scene, host, {
    label: 'Comparison',
    items: scene.pairs,
    columns,
    nodeOf: (pair) => pair.after,
    classOf: (pair) => pair.change,
  });
}

function difference(
  title: string,
  valueOf: (node: PlanNode) => number | undefined,
  format: (value: number) => string,
  judged = false,
): Column<Pair>[] {
  const values = ({ before, after }: Pair) => [before && valueOf(before), after && valueOf(after)];
  const drawChange = (pair: Pair) => {
    const [was = 0, is = 0] = values(pair);
    const style = judged ? (is < was ? 'better' : 'worse') : '';
    return was !== is && element('span', { class: style }, (is < was ? '−' : '+') + format(Math.abs(is - was)));
  };
  return [
    {
      title,
      width: judged ? 150 : 110,
      draw: (pair) =>
        values(pair)
          .map((value) => shown(value, format) || '–')
          .join(' → '),
    },
    { title: 'Change', width: judged ? 84 : 68, draw: drawChange },
  ];
}

function verdict(before: Plan, after: Plan): string {
  const [was, is] = [before.executionMs, after.executionMs];
  if (!was || !is) {
    const [from, to] = [before.roots[0]?.cost, after.roots[0]?.cost];
    return from === undefined || to === undefined
      ? 'No timings to compare'
      : `Estimated cost ${estimate(from)} → ${estimate(to)}`;
  }
  const factor = Math.max(was, is) / Math.min(was, is);
  const judgement = factor < 1.1 ? 'about the same' : `${factor.toFixed(factor < 10 ? 1 : 0)}× ${is < was ? 'faster' : 'slower'}`;
  return `${duration(was)} → ${duration(is)}, ${judgement}`;
}
