import { isRecord } from '../../plan/text/fields';
import type { Result } from '../../tools/answer';
import type { Finding } from '../../tools/evidence/findings';
import type { Fields } from '../../tools/evidence/records';
import { evidenceOf } from '../../tools/evidence/sources';

const WIDEST_TABLE = 9;

/** An answer as Markdown for a person. Nothing in it can become a link, an image or markup. */
export function toReport(title: string, connection: string, { data, warnings, metadata }: Result<unknown>): string {
  const { findings, ...rest } = data as Fields & { findings?: Fields[] };
  const sources = new Set(evidenceOf({ metadata }).flatMap(({ source, success }) => (success ? source : [])));
  return [
    `# ${literal(title)}`,
    `*${literal(`On ${connection}, at ${new Date().toLocaleString()}`)}*`,
    ...warnings.map((warning) => `> **Warning:** ${literal(warning)}`),
    ...(findings ? ['## Findings', findings.length > 0 ? findings.map(findingText).join('\n') : 'None.', '## Details'] : []),
    ...blocks(withRecords(rest), 2),
    ...(sources.size > 0 ? [`*Evidence: ${literal([...sources].join(', '))}*`] : []),
  ].join('\n\n');
}

function findingText({ severity, code, object, message, evidence, fix }: Partial<Finding>): string {
  const head = `- **${literal([severity, object ?? code].join(': '))}** ${literal(message ?? '')}`;
  return [head, cell(evidence), fix && `Fix: ${literal(fix)}`].filter(Boolean).join('  \n  ');
}

/** A query's rows are lists of cells, under columns that are named apart from them. */
function withRecords({ columns, rows, ...rest }: Fields): Fields {
  if (!Array.isArray(rows) || !Array.isArray(columns)) return { ...rest, columns, rows };
  const header = (columns as { name: string }[]).map(({ name }) => literal(name));
  return {
    ...rest,
    rows: new Grid([header, ...(rows as unknown[][]).map((row) => row.map((value) => literal(value ?? 'NULL')))]),
  };
}

class Grid {
  constructor(private readonly lines: string[][]) {}

  toString(): string {
    return this.lines
      .toSpliced(
        1,
        0,
        this.lines[0]!.map(() => '---'),
      )
      .map((cells) => `| ${cells.join(' | ')} |`)
      .join('\n');
  }
}

const isEmpty = (value: unknown) => (value ?? '') === '' || (typeof value === 'object' && Object.keys(value!).length === 0);
const isShort = (value: unknown) =>
  Array.isArray(value) ? !value.some(isRecord) : !isRecord(value) && !String(value).includes('\n');
const label = (key: string) => literal(key.replaceAll('_', ' '));

function blocks(value: unknown, level: number): string[] {
  if (value instanceof Grid) return [String(value)];
  if (Array.isArray(value))
    return value.some((item) => !isRecord(item) || 'metrics' in item)
      ? value.flatMap((item) => blocks(item, level))
      : [tableOf(value)];
  if (!isRecord(value)) return [String(value).replace(/^/gm, '    ')];
  const entries = Object.entries(value).filter(([key, field]) => !isEmpty(field) && !(key === 'truncated' && !field));
  const facts = entries.filter(([, field]) => isShort(field)).map(([key, field]) => `- ${label(key)}: **${cell(field)}**`);
  const sections = entries
    .filter(([, field]) => !isShort(field))
    .flatMap(([key, field]) => {
      const unnamed = key === 'items' || key === 'data';
      return [
        ...(unnamed ? [] : [`${'#'.repeat(Math.min(level + 1, 6))} ${label(key)}`]),
        ...blocks(field, level + Number(!unnamed)),
      ];
    });
  return [facts.join('\n'), ...sections, ...(Array.isArray(value.items) && value.items.length === 0 ? ['Nothing to list.'] : [])];
}

/** A nested record gives columns of its own. A column that is the same in every row of a wide table is said once, above it. */
function tableOf(items: Fields[]): string {
  const spread = ([key, field]: [string, unknown]): [string, unknown][] =>
    isRecord(field)
      ? Object.entries(field).map(([inner, value]) => [
          key === 'statistics' || inner.startsWith(key) ? inner : `${key} ${inner}`,
          value,
        ])
      : [[key, field]];
  const records = items.map(
    (item) =>
      new Map(
        Object.entries(item)
          .flatMap(spread)
          .map(([key, field]) => [key, cell(field)]),
      ),
  );
  const keys = [...new Set(records.flatMap((record) => [...record.keys()].filter((key) => record.get(key))))];
  const constant = (key: string) =>
    keys.length > WIDEST_TABLE && records.length > 1 && records.every((record) => record.get(key) === records[0]!.get(key));
  const varying = keys.filter((key, at) => at === 0 || !constant(key));
  const shared = keys.filter((key) => !varying.includes(key)).map((key) => `${label(key)} **${records[0]!.get(key)}**`);
  const grid = new Grid([varying.map(label), ...records.map((record) => varying.map((key) => record.get(key) ?? ''))]);
  return `${shared.length > 0 ? `In every row: ${shared.join('; ')}\n\n` : ''}${grid}`;
}

function cell(value: unknown): string {
  if (isEmpty(value)) return '';
  if (Array.isArray(value)) return value.map((item) => (isRecord(item) ? `(${cell(item)})` : cell(item))).join(', ');
  if (!isRecord(value)) return literal(value);
  return Object.entries(value)
    .flatMap(([key, field]) => (isEmpty(field) ? [] : `${label(key)}: ${cell(field)}`))
    .join(', ');
}

/** Every sign is escaped. The preview would still make a link of an address, unless a tag interrupts it. */
function literal(value: unknown): string {
  const text = String(value).replace(/\s+/g, ' ').trim();
  return text.replace(/[!-/:-@[-`{-~]/g, (sign) => `\\${sign}${':@/'.includes(sign) ? '<span></span>' : ''}`);
}
