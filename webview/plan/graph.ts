import type { PlanNode } from '../../src/plan/model';
import { ancestorsOf, flatten } from '../../src/plan/tree';
import { shortCount, subjectOf } from '../../src/plan/wording';
import { element, fill, icon, shape, styled } from '../page/dom';
import { iconButton } from '../page/toolkit';
import { Camera, LEGIBLE_SCALE } from './camera';
import { heated, rowsText, severityIcon, spokenLabel, weightText } from './figures';
import { CARD, drawEdges, drawGroups, layOut } from './graph-layout';
import type { Scene } from './scene';

const ZOOM_STEP = 1.3;

export function showGraph(scene: Scene, host: HTMLElement): void {
  const stage = element('div', { class: 'stage' });
  const label = 'Plan graph. Arrow keys move, Enter folds, plus and minus zoom.';
  const viewport = element('div', { class: 'graph', role: 'tree', tabindex: 0, 'aria-label': label }, stage);
  const camera = new Camera(scene, viewport, stage);
  const cards = new Map<PlanNode, HTMLElement>();

  function draw(): void {
    camera.places = layOut(scene.plan, new Set(scene.state.collapsed));
    cards.clear();
    for (const [node, { x, y }] of camera.places) {
      cards.set(node, styled(drawCard(node, scene), { left: `${x - CARD.width / 2}px`, top: `${y}px` }));
    }
    const lines = shape('svg', { 'aria-hidden': true });
    fill(lines, [...drawGroups(camera.places), ...drawEdges(camera.places)]);
    fill(stage, [lines, ...cards.values()]);
    mark();
  }
  function refold(collapsed: number[]): void {
    scene.set({ collapsed, camera: undefined });
    camera.fit(LEGIBLE_SCALE);
  }
  function mark(): void {
    for (const [node, card] of cards) scene.mark(card, node);
    viewport.setAttribute('aria-activedescendant', cards.get(scene.selected!)?.id ?? '');
  }

  viewport.addEventListener('keydown', (event) => {
    const { key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key === 'Enter' || key === ' ') toggle(scene.selected, scene);
    else if (key === '+' || key === '=' || key === '-') camera.scale(key === '-' ? 1 / ZOOM_STEP : ZOOM_STEP);
    else if (key === '0') camera.fit(0);
    else if (!scene.walk(key)) return;
    event.preventDefault();
  });
  scene.onChange((change) => {
    if (change.collapsed) camera.holding(scene.selected, draw);
    else if ('selected' in change || 'search' in change) mark();
    if ('selected' in change || change.view) camera.reveal(scene.selected);
  });

  const { weight, measured } = scene.plan;
  const heat =
    weight !== 'none' && element('span', {}, element('i', { class: 'ramp' }), weight === 'time' ? 'own time' : 'estimated cost');
  fill(host, [
    styled(viewport, { '--card-width': `${CARD.width}px`, '--card-height': `${CARD.height}px` }),
    element(
      'div',
      { class: 'legend' },
      heat,
      element('span', {}, element('i', { class: 'wedge' }), measured ? 'rows' : 'estimated rows'),
    ),
    element(
      'div',
      { class: 'zoom', role: 'toolbar', 'aria-label': 'Graph' },
      iconButton('collapse-all', 'Fold All but the Selected Path', () => refold(awayFrom(scene))),
      iconButton('expand-all', 'Unfold All', () => refold([])),
      iconButton('zoom-in', 'Zoom In', () => camera.scale(ZOOM_STEP)),
      iconButton('zoom-out', 'Zoom Out', () => camera.scale(1 / ZOOM_STEP)),
      iconButton('screen-full', 'Fit to Window', () => camera.fit(0)),
    ),
  ]);
  draw();
}

/** The branches that leave the path from the top to the selected operator. */
function awayFrom({ selected, plan }: Scene): number[] {
  const path = new Set(selected ? [selected, ...ancestorsOf(selected)] : []);
  return plan.nodes
    .filter((node) => node.children.length > 0 && !path.has(node) && (!node.parent || path.has(node.parent)))
    .map(({ id }) => id);
}

function toggle(node: PlanNode | undefined, scene: Scene): void {
  if (!node?.children.length) return;
  const { collapsed } = scene.state;
  scene.set({
    selected: node.id,
    collapsed: collapsed.includes(node.id) ? collapsed.filter((id) => id !== node.id) : [...collapsed, node.id],
  });
}

function drawCard(node: PlanNode, scene: Scene): HTMLElement {
  const findings = scene.findingsOf(node);
  const folded = scene.state.collapsed.includes(node.id);
  const change = scene.pairOf(node)?.change ?? 'same';
  const loops = (node.loops ?? 1) > 1 ? ` · ${shortCount(node.loops!)}×` : '';
  const fold = (event: Event) => (event.stopPropagation(), toggle(node, scene));
  const card = element(
    'div',
    {
      ...{
        id: `card-${node.id}`,
        class: `card${node.loops === 0 ? ' idle' : ''}`,
        role: 'treeitem',
        onclick: () => scene.select(node),
      },
      'aria-label': spokenLabel(node, scene.plan, findings),
      'aria-level': node.depth + 1,
      'aria-expanded': node.children.length > 0 ? !folded : undefined,
    },
    node.link && element('span', { class: 'link clipped' }, node.link),
    element(
      'div',
      { class: 'line' },
      element('b', { class: 'clipped' }, node.operator),
      change !== 'same' && element('span', { class: `change ${change}` }, change),
      severityIcon(findings[0]),
    ),
    element(
      'div',
      { class: 'subject clipped' },
      subjectOf(node) || node.condition || node.filter || node.details.get('Sort Key') || node.details.get('Group Key'),
    ),
    element(
      'div',
      { class: 'line figures' },
      element('span', { class: 'clipped' }, rowsText(node) + loops),
      element('span', {}, weightText(node, scene.plan)),
    ),
    node.children.length > 0 &&
      element(
        'span',
        { class: 'fold', title: folded ? 'Expand' : 'Collapse', onclick: fold },
        folded ? `+${flatten(node.children).length}` : icon('chevron-up'),
      ),
  );
  return heated(card, node);
}
