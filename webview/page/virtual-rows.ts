import { elementScroll, observeElementOffset, observeElementRect, Virtualizer } from '@tanstack/virtual-core';
import { element, fill, styled } from './dom';

/** Rows of one height, of which only those in sight are drawn. A `header` stays at the top and scrolls sideways with them. */
export class VirtualRows {
  private readonly body = element('div', { class: 'virtual-rows', role: 'rowgroup' });
  private readonly virtualizer: Virtualizer<HTMLElement, HTMLElement>;
  private readonly drawn = new Map<number, HTMLElement>();

  constructor(
    scroller: HTMLElement,
    { count, height, header }: { count: number; height: number; header?: HTMLElement },
    private readonly drawRow: (index: number) => HTMLElement,
  ) {
    fill(scroller, [header, styled(this.body, { height: `${count * height}px`, '--row-height': `${height}px` })]);
    this.virtualizer = new Virtualizer({
      ...{ count, observeElementOffset, observeElementRect, overscan: 10, scrollPaddingEnd: header ? height : 0 },
      getScrollElement: () => scroller,
      estimateSize: () => height,
      scrollToFn: elementScroll,
      onChange: () => this.draw(),
    });
    this.virtualizer._willUpdate();
    this.draw();
  }

  redraw(): void {
    this.drawn.clear();
    this.body.replaceChildren();
    this.draw();
  }

  reveal(index: number, align: 'auto' | 'center' = 'auto'): void {
    this.virtualizer.scrollToIndex(index, { align });
  }

  private draw(): void {
    const items = this.virtualizer.getVirtualItems();
    for (const [index, row] of this.drawn) {
      if (index >= (items[0]?.index ?? Infinity) && index <= items.at(-1)!.index) continue;
      row.remove();
      this.drawn.delete(index);
    }
    // The rows keep their order in the document, for copying and for screen readers.
    let next: HTMLElement | null = null;
    for (const { index, start } of items.toReversed()) {
      if (!this.drawn.has(index))
        this.drawn.set(index, this.body.insertBefore(styled(this.drawRow(index), { top: `${start}px` }), next));
      next = this.drawn.get(index)!;
    }
  }
}
