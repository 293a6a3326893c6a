import type { ExportFormat, FromGrid, GridCell, ToGrid } from '../../src/extension/grid/messages';
import { element, fill, icon } from '../page/dom';
import { connect } from '../page/editor';
import { dropdown, iconButton, searchField } from '../page/toolkit';
import { chart, measuresOf } from './chart';
import { exportRows } from './export';
import './grid.css';
import { visibleRows, type Result, type ViewState } from './result';
import { Table } from './table';
import { showCell } from './viewer';

const FORMATS = { csv: 'CSV', json: 'JSON', md: 'Markdown' };
const MODES = { table: ['table', 'Table'], line: ['graph-line', 'Line Chart'], bar: ['graph', 'Bar Chart'] } as const;

let arriving: { header: Result['header']; decoder: TextDecoder; json: string } | undefined;

const editor = connect<ToGrid, FromGrid, ViewState>((message) => {
  if (message.type === 'header') arriving = { header: message.header, decoder: new TextDecoder(), json: '' };
  else if (arriving?.header.id === message.id) {
    arriving.json += arriving.decoder.decode(message.part, { stream: true });
    if (!message.last) return;
    show({ header: arriving.header, rows: JSON.parse(arriving.json) });
    arriving = undefined;
  }
});

function show(result: Result): void {
  const { header } = result;
  const kept = editor.getState();
  const state: ViewState = kept?.id === header.id ? kept : { id: header.id, filter: '', mode: 'table' };
  const measures = measuresOf(header);
  const [body, count, modes] = [
    element('main'),
    element('span', { class: 'count', role: 'status' }),
    element('div', { class: 'bar' }),
  ];
  const viewer = element('aside', { hidden: '', 'aria-label': 'Cell' });
  const copy = (text: string) => editor.postMessage({ type: 'copy', text });
  let format: ExportFormat = 'csv';
  let measure = measures.at(-1) ?? 0;
  let rows: GridCell[][];

  function change(changes: Partial<ViewState>): void {
    editor.setState(Object.assign(state, changes));
    rows = visibleRows(result, state);
    const total = `${header.rowCount.toLocaleString('en')} ${header.rowCount === 1 ? 'row' : 'rows'}`;
    count.textContent = `${state.filter ? `${rows.length.toLocaleString('en')} of ` : ''}${total} · ${header.origin}`;
    if (state.mode === 'table') drawTable();
    else drawChart();
    if ('filter' in changes || 'sort' in changes) return;
    const names = Object.fromEntries(measures.map((column) => [column, header.columns[column]!.name]));
    const buttons = Object.entries(MODES).map(([mode, [symbol, label]]) => {
      const made = iconButton(symbol, label, () => change({ mode: mode as ViewState['mode'] }));
      made.ariaPressed = String(mode === state.mode);
      return made;
    });
    const chooser = dropdown('Value to chart', names, String(measure), (column) => ((measure = Number(column)), drawChart()));
    fill(modes, measures.length > 0 ? [state.mode !== 'table' && chooser, ...buttons] : []);
  }

  function drawChart(): void {
    if (state.mode !== 'table') fill(body, [chart(state.mode, header, rows, measure, body.getBoundingClientRect())]);
  }

  function drawTable(): void {
    const scrollLeft = body.firstElementChild?.scrollLeft ?? 0;
    const size = { 'aria-rowcount': rows.length + 1, 'aria-colcount': header.columns.length };
    const scroller = element('div', { class: 'table', role: 'grid', tabindex: 0, 'aria-label': 'Results', ...size });
    fill(body, [scroller]);
    new Table(scroller, result, rows, state, {
      copy,
      sort: (sort) => change({ sort }),
      resize: (widths) => editor.setState(Object.assign(state, { widths })),
      view: (column, cell, open) => (open || !viewer.hidden) && showCell(viewer, header.columns[column]!.name, cell, copy),
    });
    scroller.scrollLeft = scrollLeft;
  }

  const exported = () =>
    exportRows(
      format,
      header.columns.map(({ name }) => name),
      rows,
    );
  fill(document.body, [
    element(
      'header',
      { class: 'bar' },
      element(
        'div',
        { class: 'grow' },
        searchField('Filter', state.filter, (filter) => change({ filter })),
      ),
      modes,
      dropdown('Format', FORMATS, format, (chosen) => (format = chosen as ExportFormat)),
      iconButton('copy', 'Copy Rows', () => copy(exported())),
      iconButton('save', 'Save Rows', () => editor.postMessage({ type: 'save', format, text: exported() })),
    ),
    header.cutNote && element('p', { class: 'cut', role: 'alert' }, icon('warning'), header.cutNote),
    body,
    viewer,
    element(
      'footer',
      { class: 'bar' },
      count,
      element('code', { class: 'muted clipped', title: header.statement }, header.statement),
    ),
  ]);
  window.onresize = drawChart;
  change({});
}
