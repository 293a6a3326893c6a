import { AI_CALL_LIMIT } from '../../errors/reasons/doris';
import { SluiceError } from '../../errors/sluice-error';
import type { CheckedStatement } from '../../sql/statement';

const NODE = /^[\s|]*(?:-+)?\d+:(V?[A-Za-z_ -]+)/;

/** Refuses a statement whose plan may call the model more often than its connection allows. */
export function admitModelCalls({ callsPerRow, maxCalls }: NonNullable<CheckedStatement['ai']>, plan: readonly string[]): void {
  const rows = mostRows(plan);
  const estimate = rows === undefined ? undefined : rows * callsPerRow;
  if (estimate !== undefined && estimate <= maxCalls) return;
  const message =
    estimate === undefined
      ? 'The plan gives no row estimate, so the number of model calls is unknown.'
      : `The plan estimates ${estimate} model calls (${rows} rows, ${callsPerRow} a row); the cap is ${maxCalls}.`;
  const hint =
    'Filter or sample first: narrow the rows by partition or key, add TABLESAMPLE(100 ROWS), or call the function on a ' +
    'subquery that has a LIMIT and no ORDER BY.';
  throw new SluiceError(AI_CALL_LIMIT, message, { hint, estimated_calls: estimate ?? null, max_calls: maxCalls });
}

/**
 * A plan does not say at which node a function runs, so the widest node counts. A node's limit lowers its figure, unless the
 * node filters by the model's answer and so may read any number of rows to fill it.
 */
function mostRows(plan: readonly string[]): number | undefined {
  const nodes: { name: string; text: string }[] = [];
  for (const line of plan) {
    const name = NODE.exec(line)?.[1];
    if (name) nodes.push({ name, text: '' });
    else if (nodes.length > 0) nodes.at(-1)!.text += `${line}\n`;
  }
  let most: number | undefined;
  for (const { name, text } of nodes) {
    const figure = (shape: RegExp) => Number(shape.exec(text)?.[1]?.replaceAll(',', '') ?? NaN);
    const scans = /scan/i.test(name);
    const constants = /constant exprs/.test(text) ? 1 : NaN;
    const cardinality = figure(/^[\s|]*cardinality[=:] ?(\d[\d,]*)/m);
    const limit = /predicates?:.*\b(?:(?:ai|llm)_\w+|embed)\(/i.test(text) ? NaN : figure(/^[\s|]*limit: (\d+)$/m);
    const known = [cardinality, scans ? limit : NaN].filter((value) => !Number.isNaN(value));
    const rows = known.length > 0 ? Math.min(...known) : constants;
    if (!Number.isNaN(rows)) most = Math.max(most ?? 0, rows);
    else if (scans) return undefined;
  }
  return most;
}
