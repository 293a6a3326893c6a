import type { FromPage, Showing, ToPage } from '../../src/extension/plans/messages';
import { readPlan } from '../../src/plan/read';
import { element, fill, icon, type Content } from '../page/dom';
import { connect } from '../page/editor';
import { button, progressRing, tabs } from '../page/toolkit';
import { showComparison } from './comparison';
import { showFlame } from './flame';
import { showGraph } from './graph';
import { header } from './header';
import { showText } from './raw-text';
import { Scene, type State } from './scene';
import { side } from './side';
import { showTable } from './table';
import './layout.css';
import './graph.css';
import './views.css';

const VIEWS = [
  { id: 'comparison', title: 'Comparison', show: showComparison },
  { id: 'graph', title: 'Graph', show: showGraph },
  { id: 'table', title: 'Table', show: showTable },
  { id: 'flame', title: 'Flame', show: showFlame },
  { id: 'text', title: 'Text', show: showText },
];

const editor = connect<ToPage, FromPage, State>((message) => void receive(message));
const send = (message: FromPage) => editor.postMessage(message);
let revision: string | undefined;

async function receive(message: ToPage): Promise<void> {
  if (message.type === 'plan') return revision === message.revision ? undefined : showPlan(message, message.panel);
  revision = undefined;
  editor.setState(editor.getState() ?? { panel: message.panel, view: 'graph', search: '', collapsed: [] });
  if (message.type === 'running') {
    const { label, statement } = message;
    showNotice(
      'status',
      progressRing(label),
      element('p', {}, label),
      element('pre', { class: 'muted' }, statement),
      button('Cancel', () => send({ type: 'cancel' })),
    );
  } else
    showNotice(
      'alert',
      icon('info'),
      element('p', {}, message.message),
      message.canRun && button('Profile', () => send({ type: 'profile' })),
    );
}

function showNotice(role: string, ...content: Content[]): void {
  fill(document.body, [element('div', { class: 'notice', role }, ...content)]);
}

async function showPlan(showing: Showing, panel: string): Promise<void> {
  const started = performance.now();
  revision = showing.revision;
  const plan = await readPlan(showing.plan.text, showing.plan.statement);
  const baseline = showing.baseline && (await readPlan(showing.baseline.text, showing.baseline.statement));
  const kept = editor.getState();
  const selected = showing.plan.findings[0]?.node ?? plan.nodes.toSorted((a, b) => b.share - a.share)[0]?.id;
  const fresh: State = { panel, revision, view: baseline ? 'comparison' : 'graph', selected, search: '', collapsed: [] };
  const scene = new Scene(showing, plan, baseline, kept?.revision === revision ? kept : fresh, send);
  editor.setState(scene.state);

  const pages = VIEWS.slice(baseline ? 0 : 1).map((view) => ({ ...view, content: element('div', { class: 'view' }) }));
  // A view is drawn when it is first looked at.
  const drawView = () => {
    const page = pages.find(({ id }) => id === scene.state.view);
    if (page?.content.childElementCount === 0) page.show(scene, page.content);
  };
  scene.onChange((change) => {
    editor.setState(scene.state);
    if (change.view) requestAnimationFrame(drawView);
  });
  const views = tabs('Views of the plan', pages, scene.state.view, (view) => scene.set({ view }));
  fill(document.body, [element('div', { class: `page by-${plan.weight}` }, header(scene), views, side(scene))]);
  requestAnimationFrame(() => {
    drawView();
    setTimeout(() => performance.measure('plan drawn', { start: started }));
  });
}

document.addEventListener('keydown', (event) => {
  if (event.key !== 'f' || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  document.querySelector<HTMLElement>('.search > :first-child')?.focus();
});
