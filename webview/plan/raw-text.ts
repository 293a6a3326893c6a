import { element, type Content } from '../page/dom';
import { VirtualRows } from '../page/virtual-rows';
import type { Scene } from './scene';

const LINE_HEIGHT = 20;

export function showText(scene: Scene, host: HTMLElement): void {
  const lines = scene.plan.text.split('\n');
  const starts = new Map(scene.plan.nodes.toReversed().map((node) => [node.row, node]));
  const scroller = element('div', {
    class: 'raw',
    role: 'grid',
    tabindex: 0,
    'aria-label': 'Plan text',
    'aria-rowcount': lines.length,
  });
  host.append(scroller);
  const rows = new VirtualRows(scroller, { count: lines.length, height: LINE_HEIGHT }, (index) => {
    const node = starts.get(index);
    // A drag over the words is for copying them.
    const onclick = () => getSelection()?.isCollapsed && scene.select(node);
    const row = element(
      'div',
      { class: node ? 'text-line operator' : 'text-line', role: 'row', 'aria-rowindex': index + 1, onclick },
      element('span', { class: 'line-number', 'aria-hidden': true }, String(index + 1)),
      element('span', { role: 'gridcell' }, ...highlighted(lines[index]!, scene.state.search.trim())),
    );
    return scene.mark(row, node);
  });
  const follow = (align: 'auto' | 'center') => {
    const row = scene.selected?.row;
    if (row !== undefined && scroller.clientHeight > 0) rows.reveal(row, align);
  };
  scene.onChange((change) => {
    if ('selected' in change || 'search' in change) rows.redraw();
    if ('selected' in change || change.view) requestAnimationFrame(() => follow(change.view ? 'center' : 'auto'));
  });
  requestAnimationFrame(() => follow('center'));
}

function highlighted(text: string, wanted: string): Content[] {
  if (!wanted) return [text];
  const parts = text.split(new RegExp(`(${wanted.replace(/[^\w\s]/g, '\\$&')})`, 'i'));
  return parts.length > 400 ? [text] : parts.map((part, index) => (index % 2 ? element('mark', {}, part) : part));
}
