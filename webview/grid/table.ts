import type { GridCell } from '../../src/extension/grid/messages';
import { element, fill, icon, styled } from '../page/dom';
import { VirtualRows } from '../page/virtual-rows';
import { isNumeric, type Result, type Sort, type ViewState } from './result';

const [ROW_HEIGHT, HEADER_HEIGHT, GUTTER, NARROWEST, WIDEST, CHARACTER] = [22, 40, 52, 48, 340, 7.4];
const MOVES: Readonly<Record<string, [rows: number, columns: number]>> = {
  ...{ ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] },
  ...{ PageUp: [-20, 0], PageDown: [20, 0], Home: [0, -Infinity], End: [0, Infinity] },
};

export interface TableEvents {
  sort(sort: Sort | undefined): void;
  resize(widths: number[]): void;
  view(column: number, cell: GridCell, open: boolean): void;
  copy(text: string): void;
}

/** Draws only the rows and the columns that are in sight. */
export class Table {
  private readonly head = element('div', { class: 'head', role: 'row' });
  private readonly widths: number[];
  private readonly lines: VirtualRows;
  private inSight: { column: number; left: number }[] = [];
  private cursor: [row: number, column: number] | undefined;

  constructor(
    private readonly scroller: HTMLElement,
    private readonly result: Result,
    private readonly rows: GridCell[][],
    private readonly state: ViewState,
    private readonly events: TableEvents,
  ) {
    const sample = result.rows.slice(0, 100);
    const longest = ({ name, type }: { name: string; type: string }, column: number) =>
      Math.max(name.length + 2, Math.min(type.length, 14), ...sample.map((row) => String(row[column]).length));
    this.widths =
      state.widths ?? result.header.columns.map((heading, column) => Math.min(WIDEST, longest(heading, column) * CHARACTER + 20));
    styled(this.head, { height: `${HEADER_HEIGHT}px` });
    this.lines = new VirtualRows(scroller, { count: rows.length, height: ROW_HEIGHT, header: this.head }, (row) =>
      this.drawRow(row),
    );
    scroller.onscroll = () => this.layOut();
    scroller.onkeydown = (event) => this.press(event);
    new ResizeObserver(() => this.layOut()).observe(scroller);
    this.layOut(true);
  }

  private leftOf(column: number): number {
    return this.widths.slice(0, column).reduce((sum, width) => sum + width, GUTTER);
  }

  private layOut(always = false): void {
    const { scrollLeft, clientWidth } = this.scroller;
    let right = GUTTER;
    const inSight = this.widths
      .map((width, column) => ({ column, left: (right += width) - width }))
      .filter(
        ({ column, left }) => left + this.widths[column]! > scrollLeft - WIDEST && left < scrollLeft + clientWidth + WIDEST,
      );
    const range = (list: typeof inSight) => `${list[0]?.column} ${list.length}`;
    if (!always && range(inSight) === range(this.inSight)) return;
    this.inSight = inSight;
    styled(this.scroller, { '--table-width': `${right}px` });
    fill(this.head, [
      element('div', { class: 'gutter' }),
      ...inSight.map(({ column, left }) => this.placed(this.heading(column), column, left)),
    ]);
    this.lines.redraw();
  }

  private placed(cell: HTMLElement, column: number, left: number): HTMLElement {
    cell.classList.toggle('numeric', isNumeric(this.result.header.columns[column]!));
    cell.ariaColIndex = String(column + 1);
    return styled(cell, { left: `${left}px`, width: `${this.widths[column]}px` });
  }

  private heading(column: number): HTMLElement {
    const { name, type } = this.result.header.columns[column]!;
    const sort = this.state.sort?.column === column ? this.state.sort : undefined;
    const onclick = () => this.events.sort(sort?.descending ? undefined : { column, descending: sort !== undefined });
    return element(
      'div',
      {
        class: 'cell',
        role: 'columnheader',
        title: `${name} ${type}`,
        'aria-sort': sort && (sort.descending ? 'descending' : 'ascending'),
      },
      element(
        'button',
        { onclick },
        element('b', { class: 'clipped' }, sort && icon(sort.descending ? 'arrow-down' : 'arrow-up'), name),
        element('span', { class: 'muted clipped' }, type),
      ),
      element('div', { class: 'grip', onpointerdown: (event) => this.startResize(event as PointerEvent, column) }),
    );
  }

  private startResize({ clientX, pointerId }: PointerEvent, column: number): void {
    const width = this.widths[column]!;
    // The headings are drawn anew as they move, so their parent holds the pointer.
    this.head.setPointerCapture(pointerId);
    this.head.onpointermove = (event) => {
      this.widths[column] = Math.max(NARROWEST, width + event.clientX - clientX);
      this.layOut(true);
    };
    this.head.onlostpointercapture = () => {
      this.head.onpointermove = null;
      this.events.resize(this.widths);
    };
  }

  private drawRow(row: number): HTMLElement {
    const cells = this.inSight.map(({ column, left }) => {
      const value = this.rows[row]![column] as GridCell;
      const attributes = {
        class: value === null ? 'cell clipped null' : 'cell clipped',
        role: 'gridcell',
        'aria-selected': this.cursor?.[0] === row && this.cursor[1] === column,
        onclick: (event: Event) => this.moveTo(row, column, (event as MouseEvent).detail > 1),
      };
      return this.placed(
        element('div', attributes, value === null ? 'NULL' : String(value).slice(0, 400).replaceAll('\n', '↵')),
        column,
        left,
      );
    });
    return element(
      'div',
      { role: 'row', 'aria-rowindex': row + 2 },
      element('div', { class: 'gutter' }, String(row + 1)),
      ...cells,
    );
  }

  private moveTo(row: number, column: number, open: boolean): void {
    this.cursor = [row, column];
    const [left, { scroller }] = [this.leftOf(column), this];
    scroller.scrollLeft = Math.min(
      left - GUTTER,
      Math.max(scroller.scrollLeft, left + this.widths[column]! - scroller.clientWidth),
    );
    this.lines.reveal(row);
    this.lines.redraw();
    this.events.view(column, this.rows[row]![column] as GridCell, open);
  }

  private press(event: KeyboardEvent): void {
    if (event.target !== this.scroller || this.rows.length === 0) return;
    const [row, column] = this.cursor ?? [0, 0];
    const [down, right] = MOVES[event.key] ?? [0, 0];
    const within = (value: number, count: number) => Math.min(Math.max(value, 0), count - 1);
    if (event.key === 'c' && (event.ctrlKey || event.metaKey)) this.events.copy(String(this.rows[row]![column] ?? ''));
    else if (event.key in MOVES || event.key === 'Enter') {
      this.moveTo(within(row + down, this.rows.length), within(column + right, this.widths.length), event.key === 'Enter');
    } else return;
    event.preventDefault();
  }
}
