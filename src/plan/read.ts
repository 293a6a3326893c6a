import { readDorisExplain } from './doris/explain';
import { readDorisProfile } from './doris/profile';
import { readDorisShape } from './doris/shape';
import type { Draft, Plan } from './model';
import { readQueryBlocks } from './mysql/query-blocks';
import { readMysqlIterators, readMysqlTree } from './mysql/tree';
import { nameTablesFrom } from './names';
import { readPostgresStructure } from './postgres/structured';
import { POSTGRES_START, readPostgresText } from './postgres/text';
import { readPostgresYaml } from './postgres/yaml';
import { MAX_PLAN_BYTES, tooLarge, unreadable } from './refusals';
import { isRecord, objectsIn, textOf } from './text/fields';
import { isBlank, joined, unframe, type Line } from './text/frames';
import { readJson } from './text/json';
import { finish } from './tree';

/** JSON that only carries a plan's text. */
interface Wrapper {
  inner: string;
  statement?: string;
}

/** A plan starts at the first line that one of these recognises. */
const FORMATS: readonly [start: RegExp, read: (lines: Line[]) => Draft | Wrapper | Promise<Draft>][] = [
  [
    /^\s*(Query:\s*$|(Execution +)?Summary:\s*$|MergedProfile|DetailProfile|Fragments:|Fragment +\d+:|Pipeline[ :]+\d)/,
    readDorisProfile,
  ],
  [/^\s*[A-Z_]{1,60}_OPERATOR *\(/, readDorisProfile],
  [/^\s*PLAN FRAGMENT \d|^[\s|-]*\d+:(V[A-Za-z]{3}|[A-Z]{4}|OlapScan)/, readDorisExplain],
  [/^\s*(={5,} [A-Z]+ PLAN|[-+]*((Physical|Logical)[A-Z]|hash(Join|Agg)\[))/, readDorisShape],
  [/^\s*(\[\s*(\{|$)|\{\s*("|$))/, readStructured],
  [/^\s*- (Plan|Query Text):/, readPostgresYaml],
  [/^\s*-> (?! |.* width=\d|(SELECT|FROM|WHERE|JOIN|AND|OR|ON|GROUP|ORDER|LIMIT|LEFT|INNER)\b)[A-Z]/, readMysqlTree],
  [POSTGRES_START, readPostgresText],
];

const KNOWN =
  'Sluice reads PostgreSQL and Cloudberry text, JSON and YAML, MySQL FORMAT=TREE and JSON, MariaDB JSON, ' +
  'and Doris plans and profiles.';

/** Reads a plan or profile in any known format, as a person may have pasted it. `statement` is the SQL, where it is known. */
export async function readPlan(source: string, statement?: string): Promise<Plan> {
  if (source.length > MAX_PLAN_BYTES) throw tooLarge();
  const { above, lines } = unframe(source);
  for (const [start, { text }] of lines.entries()) {
    const read = FORMATS.find(([pattern]) => pattern.test(text.slice(0, 4000)))?.[1];
    if (!read) continue;
    const body = lines.slice(start).map((line, row) => ({ ...line, row }));
    const draft = await read(body);
    if ('inner' in draft) return readPlan(draft.inner, statement ?? draft.statement);
    const plan = finish(draft, joined(body));
    if (plan.nodes.length === 0 && plan.executionMs === undefined) throw unreadable(body[0]!, 'starts a plan with no operators');
    plan.statement = statement ?? plan.statement ?? statementIn(joined([...above, ...lines.slice(0, start)]));
    if (plan.statement) nameTablesFrom(plan.statement, plan);
    return plan;
  }
  const first = [...lines, ...above].find((line) => !isBlank(line));
  throw unreadable(first ?? { number: 1, text: '' }, first ? 'does not start a plan, and no later line does' : 'is empty', KNOWN);
}

function statementIn(prompt: string): string | undefined {
  const [, query] = /\b(?:explain|analyze)\b[^;]{0,200}?\b((?:select|with)\b[^;]*)/i.exec(prompt.slice(0, 100_000)) ?? [];
  return query?.replace(/^( {4}->|\w+[-(][#>]) /gm, '').replace(/\\G\s*$/, '');
}

function readStructured(lines: Line[]): Draft | Wrapper {
  const { value, partial } = readJson(lines);
  const [top = {}] = objectsIn(value);
  // The Doris frontend's HTTP answer, or a file that the panel saved.
  const inner = textOf(top.sluice_plan ? top.text : isRecord(top.data) ? top.data.profile : top.data);
  if (inner) return { inner, statement: textOf(top.statement) };
  const draft =
    'Plan' in top || 'Node Type' in top
      ? readPostgresStructure(top, 'json')
      : 'query_block' in top
        ? readQueryBlocks(top)
        : 'query_plan' in top || 'operation' in top
          ? readMysqlIterators(top)
          : undefined;
  if (!draft) throw unreadable(lines[0]!, 'starts JSON that holds no plan', KNOWN);
  return { ...draft, partial: partial ?? draft.partial };
}
