import { AI_CALL_LIMIT } from '../../errors/reasons/doris';
import { SluiceError } from '../../errors/sluice-error';
import type { PlanNode } from '../../plan/model';
import type { CheckedStatement } from '../../sql/statement';

const ASKS_MODEL = /\b(?:(?:ai|llm)_\w+|embed)\(/i;

/** Refuses a statement whose plan may call the model more often than its connection allows. */
export async function admitModelCalls(
  { callsPerRow, maxCalls }: NonNullable<CheckedStatement['ai']>,
  plan: string,
): Promise<void> {
  const { readPlan } = await import('../../plan/read');
  const rows = await readPlan(plan).then(
    ({ nodes }) => mostRows(nodes),
    () => undefined,
  );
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

/** A plan does not say at which node a function runs, so the widest node counts. Nothing if a scan's size is not known. */
function mostRows(nodes: readonly PlanNode[]): number | undefined {
  const rows = nodes.map((node) => (node.role === 'scan' ? rowsOfScan(node) : Math.max(node.estimatedRows ?? 1, 1)));
  return rows.includes(Infinity) ? undefined : rows.reduce((a, b) => Math.max(a, b), 0);
}

/** A filter or a limit lowers the figure, unless the filter asks the model: then any number of rows may be read to fill it. */
function rowsOfScan({ estimatedRows = -1, filter = '', details }: PlanNode): number {
  const figure = (name: string) => Number(/^\d[\d,]*/.exec(details.get(name) ?? '')?.[0].replaceAll(',', '') ?? Infinity);
  const read = estimatedRows < 0 ? Infinity : estimatedRows;
  return ASKS_MODEL.test(filter) ? read : Math.min(read, figure('afterFilter'), figure('limit'));
}
