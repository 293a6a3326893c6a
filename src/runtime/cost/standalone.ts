import { inputsOf, type Plan, type PlanNode } from '../../plan/model';
import { NAME, qualified, quote, unquote } from '../../plan/names';
import { Nesting } from '../../plan/text/wrapping';
import { cteOf } from './ctes';
import { aliasOf, isForeign } from './guesses';

/** An aggregate over more rows than this is not worth running only to learn its value. */
const MOST_AGGREGATED = 100_000;
const MOST_SUBSTITUTIONS = 100;
const REFERENCE = new RegExp(
  String.raw`'(?:[^']|'')*'|\((InitPlan \d+)\)\.col1|(\$\d+)|\b(?:min|max)\((${NAME})\.${NAME}\)|(${NAME})\.${NAME}`,
  'gu',
);

export interface Standalone {
  readonly expressions: string[];
  /** The one table whose columns they use. */
  readonly table?: PlanNode;
}

/**
 * Expressions from a verbose PostgreSQL plan, as SQL that can run by itself. A series stands for its column, and a subquery for
 * an InitPlan. Nothing where they need more than one table, or a part of the plan that may be slow.
 */
export function standalone({ nodes }: Plan, written: readonly string[]): Standalone | undefined {
  const tables = new Set<PlanNode>();
  let left = MOST_SUBSTITUTIONS;
  const giveUp = () => String((left = -1));

  function resolve(text: string | undefined): string {
    if (text === undefined || --left < 0 || /\bcount\(\*\)| OVER /.test(text)) return giveUp();
    return text.replace(REFERENCE, (found, initPlan?: string, parameter?: string, aggregated?: string, qualifier?: string) => {
      // Before version 17 an InitPlan's value is written as a parameter.
      if (initPlan || parameter)
        return valueOf(nodes.find(({ link = '' }) => link === initPlan || link.endsWith(`(returns ${parameter})`)));
      const alias = aggregated ?? qualifier;
      const source = alias && nodes.find((node) => aliasOf(node) === unquote(alias));
      if (!source) return found;
      if (aggregated) return isSmall(source) ? `(SELECT ${found} FROM ${tableIn(source)} ${whereOf(source)})` : giveUp();
      if (source.role === 'scan') return (tables.add(source), found);
      const call = source.details.get('Function Call');
      if (call) return call.startsWith('generate_series(') ? resolve(call) : giveUp();
      return `(${resolve(onlyOutputOf(inputsOf(source)[0] ?? cteOf(source)))})`;
    });
  }

  function valueOf(initPlan: PlanNode | undefined): string {
    const [scan] = initPlan ? inputsOf(initPlan) : [];
    if (initPlan?.role === 'scan') {
      const output = isSmall(initPlan) && !isForeign(initPlan.condition ?? '', initPlan) && onlyOutputOf(initPlan);
      return output ? `(SELECT ${output} FROM ${tableIn(initPlan)} ${whereOf(initPlan)})` : giveUp();
    }
    if (!scan || initPlan?.role === 'aggregate') return `(${resolve(onlyOutputOf(initPlan))})`;
    // This is how min and max are planned where an index has the order, or each partition's has.
    const scans = scan.operator.endsWith('Append') ? inputsOf(scan) : [scan];
    if (initPlan?.role !== 'limit' || !scans.every((one) => one.index && !one.filter && onlyOutputOf(one))) return giveUp();
    const [each, all] = scans[0]?.operator.endsWith('Backward') ? ['max', 'greatest'] : ['min', 'least'];
    return `${all}(${scans.map((one) => `(SELECT ${each}(${onlyOutputOf(one)}) FROM ${tableIn(one)} ${whereOf(one)})`).join()})`;
  }

  const expressions = written.map(resolve);
  return left < 0 || tables.size > 1 ? undefined : { expressions, table: [...tables][0] };
}

const isSmall = ({ role, filter, estimatedRows = Infinity }: PlanNode) =>
  role === 'scan' && !filter && estimatedRows <= MOST_AGGREGATED;

export const tableIn = (scan: PlanNode) => `${qualified(scan.relation!, 'postgres')} AS ${quote(aliasOf(scan)!, 'postgres')}`;

/** The tests of a scan that need nothing from outside it. */
export function whereOf(scan: PlanNode): string {
  const tests = [scan.condition, scan.filter].filter((test) => test && !isForeign(test, scan) && !test.includes('SubPlan'));
  return tests.length > 0 ? `WHERE ${tests.join(' AND ')}` : '';
}

export function outputsOf({ details }: PlanNode): string[] {
  const nesting = new Nesting();
  const outputs: string[] = [];
  for (const part of details.get('Output')?.split(', ') ?? []) {
    outputs.push(nesting.open ? `${outputs.pop()}, ${part}` : part);
    nesting.read(`${part}, `);
  }
  return outputs;
}

function onlyOutputOf(node: PlanNode | undefined): string | undefined {
  const [only, another] = node ? outputsOf(node) : [];
  return another ? undefined : only;
}
