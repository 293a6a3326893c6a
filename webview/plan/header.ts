import { PRODUCTS } from '../../src/plan/model';
import { count, duration } from '../../src/plan/wording';
import { element, icon } from '../page/dom';
import { button, iconButton, searchField } from '../page/toolkit';
import type { Scene } from './scene';

export function header(scene: Scene): HTMLElement {
  const { plan, showing, send } = scene;
  const figure = (value: string, name: string) => element('span', { class: 'figure' }, element('b', {}, value), ` ${name}`);
  const before = showing.baseline && showing.baseline.title !== showing.plan.title ? `${showing.baseline.title} → ` : '';
  return element(
    'header',
    {},
    element(
      'div',
      { class: 'about' },
      element('h1', { class: 'clipped', title: showing.plan.title }, before + showing.plan.title),
      element(
        'div',
        { class: 'summary' },
        element('span', { class: plan.measured ? 'kind measured' : 'kind' }, plan.measured ? 'Measured' : 'Estimated, not run'),
        element('span', { class: 'figure' }, PRODUCTS[plan.engine]),
        plan.executionMs !== undefined && figure(duration(plan.executionMs), 'run'),
        plan.planningMs !== undefined && figure(duration(plan.planningMs), 'planning'),
        figure(count(plan.nodes.length), plan.nodes.length === 1 ? 'operator' : 'operators'),
      ),
    ),
    element(
      'div',
      { class: 'actions' },
      search(scene),
      showing.canRun && button(plan.measured ? 'Profile Again' : 'Profile', () => send({ type: 'profile' })),
      button('Ask Copilot', () => send({ type: 'ask', node: scene.state.selected }), 'primary'),
      iconButton('git-compare', 'Compare with Another Plan', () => send({ type: 'compare' })),
      iconButton('save', 'Save Plan', () => send({ type: 'save' })),
    ),
    plan.partial && element('p', { class: 'partial', role: 'note' }, icon('warning'), `This plan is partial. ${plan.partial}`),
  );
}

/** Enter steps through the matches, and Shift+Enter back. */
function search(scene: Scene): HTMLElement {
  const field = searchField('Search operators', scene.state.search, (search) => {
    scene.set({ search });
    if (!scene.matches.has(scene.selected!)) scene.select([...scene.matches][0]);
  });
  const status = element('span', { class: 'muted found', role: 'status' });
  const position = () => [...scene.matches].indexOf(scene.selected!);
  const report = () => {
    const { size } = scene.matches;
    status.textContent = !scene.state.search.trim() ? '' : position() < 0 ? `${size} found` : `${position() + 1} of ${size}`;
  };
  field.addEventListener('keydown', ({ key, shiftKey }) => {
    if (key === 'Enter') scene.select([...scene.matches].at((position() + (shiftKey ? -1 : 1)) % scene.matches.size));
  });
  scene.onChange((change) => ('search' in change || 'selected' in change) && report());
  report();
  return element('div', { class: 'search line' }, field, status);
}
