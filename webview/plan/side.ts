import type { Finding } from '../../src/plan/findings/finding';
import { expectedRows, type Plan, type PlanNode } from '../../src/plan/model';
import { bytes, clip, count, duration, percent, subjectOf } from '../../src/plan/wording';
import { element, fill, icon, type Content } from '../page/dom';
import { button } from '../page/toolkit';
import { nameOf, severityIcon, shown } from './figures';
import type { Scene } from './scene';

type Facts = Iterable<readonly [string, string | undefined]>;
const LONGEST_VALUE = 5000;

/** The findings, and under them the details of what is selected. */
export function side(scene: Scene): HTMLElement {
  const { findings } = scene.showing.plan;
  const items = findings.map((finding) => drawFinding(finding, scene));
  const details = element('section', { class: 'details', 'aria-label': 'Details' });
  function update(): void {
    const node = scene.selected;
    items.forEach((item, index) =>
      item.setAttribute('aria-current', String(node !== undefined && findings[index]!.node === node.id)),
    );
    fill(details, node ? nodeDetails(node, scene) : []);
  }
  scene.onChange((change) => {
    if (!('selected' in change)) return;
    update();
    items.find((item) => item.ariaCurrent === 'true')?.scrollIntoView({ block: 'nearest' });
  });
  update();
  const none = element(
    'p',
    { class: 'clear' },
    icon('pass'),
    scene.plan.measured ? 'No findings.' : 'No findings in the estimates. A profile may show more.',
  );
  const heading = element('h2', {}, 'Findings', items.length > 0 && element('span', { class: 'tally' }, String(items.length)));
  const list = element(
    'section',
    { class: 'findings', 'aria-label': 'Findings' },
    heading,
    ...(items.length > 0 ? items : [none]),
  );
  return element(
    'aside',
    {},
    list,
    element('div', { class: 'facts', tabindex: 0, role: 'group', 'aria-label': 'Figures' }, details, planDetails(scene.plan)),
  );
}

function drawFinding(finding: Finding, scene: Scene): HTMLElement {
  const node = scene.plan.nodes[(finding.node ?? 0) - 1];
  return element(
    'div',
    { class: `finding ${finding.severity}${node ? '' : ' open'}`, onclick: () => scene.select(node) },
    element(
      'button',
      { class: 'line', 'aria-label': `${finding.severity} severity: ${nameOf(finding)}` },
      severityIcon(finding),
      element('b', { class: 'spacer' }, nameOf(finding)),
      node && element('span', { class: 'muted' }, `#${node.id}`),
    ),
    element('p', {}, finding.evidence),
    element(
      'div',
      { class: 'fix' },
      element(/^[A-Z]{3,} /.test(finding.fix) ? 'pre' : 'p', {}, finding.fix),
      button('Copy Fix', () => scene.send({ type: 'copy', text: finding.fix })),
    ),
  );
}

function nodeDetails(node: PlanNode, scene: Scene): Content[] {
  const { spread, partitions, tablets } = node;
  const before = scene.pairOf(node)?.before;
  const was = (text: string, earlier: string) => (text && earlier ? `${text}, before ${earlier}` : text);
  const ofAll = (part?: { read: number; total?: number }) => part && `${part.read}${part.total ? ` of ${part.total}` : ''}`;
  const measured: Facts = [
    [
      'Own time',
      was(
        shown(node.ownMs, (ms) => `${duration(ms)} (${percent(node.share)})`),
        shown(before?.ownMs, duration),
      ),
    ],
    ['With inputs', shown(node.totalMs, duration)],
    ['Rows', was(shown(node.rows, count), shown(before?.rows, count))],
    ['Rows read', node.rowsRead === node.rows ? '' : shown(node.rowsRead, count)],
    ['Loops', node.loops === 0 ? 'never ran' : shown(node.loops, count)],
    ['Peak memory', node.peakMemoryBytes ? bytes(node.peakMemoryBytes) : ''],
    ['Spilled', shown(node.spill?.bytes, bytes)],
    ['Busiest', spread && `${count(spread.maxRows)} rows; ${spread.instances} instances average ${count(spread.averageRows)}`],
  ];
  const planned: Facts = [
    ['Rows', shown(expectedRows(node), (rows) => `~${count(rows)}`)],
    ['Cost', shown(node.cost, (cost) => `~${count(cost)}`)],
    ['Partitions', ofAll(partitions)],
    ['Tablets', ofAll(tablets)],
  ];
  const values = new Set(node.details.values());
  const tests: Facts = [
    ['Condition', values.has(node.condition!) ? '' : node.condition],
    ['Filter', values.has(node.filter!) ? '' : node.filter],
  ];
  return [
    element(
      'div',
      { class: 'line' },
      element('h2', { class: 'operator spacer' }, node.operator),
      element('span', { class: 'muted' }, `#${node.id}`),
    ),
    element('p', { class: 'muted' }, [subjectOf(node), node.link, node.group].filter(Boolean).join(' · ')),
    ...factList('Measured', measured),
    ...factList('Estimated', planned),
    ...factList('From the server', [...tests, ...node.details], 'code'),
  ];
}

function planDetails({ details, statement }: Plan): HTMLElement {
  const query = statement ? [element('h3', {}, 'Statement'), element('pre', {}, clip(statement, LONGEST_VALUE))] : [];
  return element('section', { 'aria-label': 'The whole plan' }, ...query, ...factList('The whole plan', details, 'code'));
}

function factList(title: string, facts: Facts, style = ''): HTMLElement[] {
  const terms = [...facts].flatMap(([name, value]) =>
    value ? [element('dt', {}, name), element('dd', {}, clip(value, LONGEST_VALUE))] : [],
  );
  const list = element('dl', { class: style });
  fill(list, terms);
  return terms.length > 0 ? [element('h3', {}, title), list] : [];
}
