import { scaleBand, scaleLinear } from 'd3-scale';
import type { GridCell, GridHeader } from '../../src/extension/grid/messages';
import { element, shape } from '../page/dom';
import { isNumeric } from './result';

const MARGIN = { top: 14, right: 18, bottom: 30, left: 58 };
const MOST_POINTS = { bar: 200, line: 10_000 };
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 4 });

/** The columns that can be drawn against the first. With only one column, it is drawn against the row numbers. */
export function measuresOf({ columns }: GridHeader): number[] {
  return columns.flatMap((heading, column) => (isNumeric(heading) && (column > 0 || columns.length === 1) ? column : []));
}

/** One measure, in the rows' order. A NULL leaves a gap. */
export function chart(
  kind: 'line' | 'bar',
  header: GridHeader,
  all: GridCell[][],
  measure: number,
  { width, height }: DOMRect,
): Element {
  const rows = all.slice(0, MOST_POINTS[kind]);
  const labels = rows.map((row, place) => String(measure === 0 ? place + 1 : (row[0] ?? 'NULL')));
  const values = rows.map((row) => (row[measure] === null ? NaN : Number(row[measure])));
  const finite = values.filter(Number.isFinite);
  const x = scaleBand(rows.keys(), [MARGIN.left, width - MARGIN.right]).padding(0.2);
  const y = scaleLinear([Math.min(0, ...finite), Math.max(0, ...finite)], [height - MARGIN.bottom, MARGIN.top]).nice();
  const middle = (place: number) => x(place)! + x.bandwidth() / 2;
  const tip = (place: number) => shape('title', {}, `${labels[place]}: ${rows[place]![measure]}`);
  const drawn = values.flatMap((value, place) => (Number.isFinite(value) ? { value, place } : []));

  const path = drawn
    .map(({ value, place }) => `${Number.isFinite(values[place - 1]) ? 'L' : 'M'}${middle(place)},${y(value)}`)
    .join('');
  const marks = (drawn.length > MOST_POINTS.bar ? [] : drawn).map(({ value, place }) =>
    kind === 'bar'
      ? shape(
          'rect',
          { x: x(place), width: x.bandwidth(), y: Math.min(y(value), y(0)), height: Math.abs(y(value) - y(0)) },
          tip(place),
        )
      : shape('circle', { cx: middle(place), cy: y(value), r: 3 }, tip(place)),
  );
  const grid = y
    .ticks(Math.max(2, height / 70))
    .flatMap((tick) => [
      shape('line', { x1: MARGIN.left, x2: width - MARGIN.right, y1: y(tick), y2: y(tick) }),
      shape('text', { x: MARGIN.left - 8, y: y(tick) + 4, 'text-anchor': 'end' }, compact.format(tick)),
    ]);
  const every = Math.ceil((Math.min(20, Math.max(...labels.map((label) => label.length))) * 7 + 16) / x.step());
  const names = labels.flatMap((label, place) =>
    place % every === 0 ? shape('text', { x: middle(place), y: height - 10, 'text-anchor': 'middle' }, label.slice(0, 20)) : [],
  );
  const label = `${kind} chart of ${header.columns[measure]!.name}`;
  return element(
    'div',
    { class: 'chart' },
    shape(
      'svg',
      { width, height, role: 'img', 'aria-label': label },
      ...grid,
      kind === 'line' && shape('path', { d: path }),
      ...marks,
      ...names,
    ),
    rows.length < all.length && element('span', { class: 'muted' }, `The first ${rows.length} rows`),
  );
}
