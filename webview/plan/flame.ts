import type { PlanNode } from '../../src/plan/model';
import { ancestorsOf, sum } from '../../src/plan/tree';
import { duration, titleOf } from '../../src/plan/wording';
import { element, fill, styled } from '../page/dom';
import { iconButton } from '../page/toolkit';
import { heated, spokenLabel, weightText } from './figures';
import type { Scene } from './scene';

const BAR_HEIGHT = 26;
const WIDTH_MEANS = {
  time: 'time with inputs',
  cost: 'estimated cost with inputs',
  none: 'the number of operators, as this plan has no figures',
};

const timeText = ({ totalMs, ownMs = 0 }: PlanNode) =>
  totalMs === undefined ? undefined : `${duration(totalMs)}, own ${duration(ownMs)}`;

export function showFlame(scene: Scene, host: HTMLElement): void {
  const { plan } = scene;
  const weights = new Map<PlanNode, number>();
  for (const node of plan.nodes.toReversed()) {
    weights.set(node, (plan.weight === 'none' ? 1 : node.share) + sum(node.children, (child) => weights.get(child)));
  }
  const bars = new Map<PlanNode, HTMLElement>();
  const flame = element('div', {
    class: 'flame',
    role: 'tree',
    tabindex: 0,
    'aria-label': 'Flame view. Arrow keys move, Enter zooms.',
  });
  const zoomedTo = () => plan.nodes[(scene.state.flameRoot ?? 0) - 1];

  function place(node: PlanNode, left: number, width: number): void {
    const label = spokenLabel(node, plan, scene.findingsOf(node));
    const bar = element(
      'div',
      {
        ...{
          id: `bar-${node.id}`,
          class: 'bar',
          role: 'treeitem',
          title: label,
          'aria-label': label,
          'aria-level': node.depth + 1,
        },
        ...{ onclick: () => scene.select(node), ondblclick: () => scene.set({ flameRoot: node.id }) },
      },
      element(
        'div',
        { class: 'clipped' },
        titleOf(node),
        element('span', { class: 'aside' }, timeText(node) ?? weightText(node, plan)),
      ),
    );
    bars.set(
      node,
      styled(heated(bar, node), { left: `${left * 100}%`, width: `${width * 100}%`, top: `${node.depth * BAR_HEIGHT}px` }),
    );
  }
  function placeAll(nodes: readonly PlanNode[], start: number, scale: number): void {
    let left = start;
    for (const node of nodes) {
      place(node, left, weights.get(node)! * scale);
      placeAll(node.children, left, scale);
      left += weights.get(node)! * scale;
    }
  }
  function draw(): void {
    const root = zoomedTo();
    const tops = root ? [root] : plan.roots;
    bars.clear();
    for (const above of root ? ancestorsOf(root).reverse() : []) place(above, 0, 1);
    placeAll(tops, 0, 1 / (sum(tops, (node) => weights.get(node)) || 1));
    fill(flame, [...bars.values()]);
    mark();
  }
  function mark(): void {
    for (const [node, bar] of bars) scene.mark(bar, node);
    flame.setAttribute('aria-activedescendant', bars.get(scene.selected!)?.id ?? '');
    bars.get(scene.selected!)?.scrollIntoView({ block: 'nearest' });
  }

  flame.addEventListener('keydown', (event) => {
    if (event.key === 'Enter' || event.key === 'Escape')
      scene.set({ flameRoot: event.key === 'Enter' ? scene.state.selected : undefined });
    else if (scene.walk(event.key)) event.preventDefault();
  });
  scene.onChange((change) => {
    if ('flameRoot' in change) draw();
    else if ('selected' in change && !bars.has(scene.selected!)) scene.set({ flameRoot: undefined });
    else if ('selected' in change || 'search' in change) mark();
  });
  const reset = iconButton('screen-full', 'Show the Whole Plan', () => scene.set({ flameRoot: undefined }));
  const caption = element(
    'span',
    { class: 'muted clipped spacer' },
    `Width is ${WIDTH_MEANS[plan.weight]}. Double-click to zoom.`,
  );
  fill(host, [element('div', { class: 'caption' }, caption, reset), flame]);
  draw();
}
