import type { PlanNode } from '../../src/plan/model';
import { element, fill, icon, styled, type Content } from '../page/dom';
import { VirtualRows } from '../page/virtual-rows';
import type { Scene } from './scene';

export interface Column<Item> {
  title: string;
  /** In pixels. A column without one holds words, and takes the room that is left. */
  width?: number;
  draw(item: Item): Content | Content[];
  sortKey?(item: Item): number | string | undefined;
}

interface Grid<Item> {
  label: string;
  items: readonly Item[];
  columns: readonly Column<Item>[];
  nodeOf(item: Item): PlanNode | undefined;
  classOf?(item: Item): string;
}

const ROW_HEIGHT = 26;
const NARROWEST_WORDS = 210;
const KEY_STEPS: Readonly<Record<string, number>> = {
  ArrowUp: -1,
  ArrowDown: 1,
  PageUp: -15,
  PageDown: 15,
  Home: -Infinity,
  End: Infinity,
};

/** A table whose rows stand for operators, and which follows and moves the selection. */
export function operatorGrid<Item>(
  scene: Scene,
  host: HTMLElement,
  { label, items, columns, nodeOf, classOf }: Grid<Item>,
): void {
  const scroller = element('div', {
    class: 'grid',
    role: 'grid',
    tabindex: 0,
    'aria-label': label,
    'aria-rowcount': items.length + 1,
  });
  styled(scroller, {
    '--columns': columns.map(({ width }) => (width ? `${width}px` : 'minmax(0, 1fr)')).join(' '),
    '--least-width': `${columns.reduce((total, { width = NARROWEST_WORDS }) => total + width, 0)}px`,
  });
  host.append(scroller);
  const header = element('div', { class: 'row header', role: 'row' });
  const cellClass = ({ width }: Column<Item>) => (width ? 'cell number' : 'cell');
  const rowId = (node?: PlanNode) => node && `${label.replace(/\W/g, '')}-${node.id}`;
  let order = arrange();
  const rows = new VirtualRows(scroller, { count: items.length, height: ROW_HEIGHT, header }, (index) => {
    const item = order[index]!;
    const node = nodeOf(item);
    const cells = columns.map((column) =>
      element('div', { class: cellClass(column), role: 'gridcell' }, ...[column.draw(item)].flat()),
    );
    const attributes = { id: rowId(node), class: `row ${classOf?.(item) ?? ''}`, role: 'row', 'aria-rowindex': index + 2 };
    return scene.mark(element('div', { ...attributes, onclick: () => scene.select(node) }, ...cells), node);
  });

  function arrange(): readonly Item[] {
    fill(header, columns.map(drawHeading));
    const { sort } = scene.state;
    const keyOf = sort && columns[sort.column]?.sortKey;
    if (!keyOf) return items;
    const compare = (a: number | string = -1, b: number | string = -1) =>
      typeof a === 'string' ? a.localeCompare(String(b)) : a - Number(b);
    return items.toSorted((a, b) => compare(keyOf(a), keyOf(b)) * (sort.descending ? -1 : 1));
  }
  function drawHeading(column: Column<Item>, index: number): HTMLElement {
    const { sort } = scene.state;
    const active = column.sortKey && sort?.column === index ? sort : undefined;
    // Figures start with the largest; the first two columns start with the first.
    const onclick = () => {
      scene.set({ sort: { column: index, descending: active ? !active.descending : index > 1 } });
      header.querySelectorAll('button')[index]?.focus();
    };
    const title = column.sortKey
      ? element('button', { onclick }, column.title, active && icon(active.descending ? 'arrow-down' : 'arrow-up'))
      : column.title;
    return element(
      'div',
      { class: cellClass(column), role: 'columnheader', 'aria-sort': active && (active.descending ? 'descending' : 'ascending') },
      title,
    );
  }
  function follow(): void {
    const index = order.findIndex((item) => scene.selected && nodeOf(item) === scene.selected);
    if (index >= 0 && scroller.clientHeight > 0) rows.reveal(index);
    scroller.setAttribute('aria-activedescendant', rowId(scene.selected) ?? '');
  }

  scroller.addEventListener('keydown', (event) => {
    const step = KEY_STEPS[event.key];
    if (!step) return;
    const nodes = order.flatMap((item) => nodeOf(item) ?? []);
    scene.select(nodes[Math.max(0, Math.min(nodes.length - 1, nodes.indexOf(scene.selected!) + step))]);
    event.preventDefault();
  });
  scene.onChange((change) => {
    if (change.sort) order = arrange();
    if (change.sort || 'selected' in change || 'search' in change) rows.redraw();
    if ('selected' in change || change.view) requestAnimationFrame(follow);
  });
  requestAnimationFrame(follow);
}
