import { addDetail, createNode, type Draft, type PlanNode } from '../model';
import { isRecord, numberOf, objectsIn, printed, textOf, type Fields } from '../text/fields';
import { rowOf } from '../text/json';
import { interpret, type Timing } from './operators';

/** The fields that the model holds in places of their own. */
const TAKEN =
  /^(Plans?|Node Type|Relation Name|Schema|Alias|Index Name|Subplan Name|Plan Rows|\w+ Cost|Actual .*|Parent Relationship)$/;
const AGGREGATES = new Map(Object.entries({ Hashed: 'HashAggregate', Sorted: 'GroupAggregate', Mixed: 'MixedAggregate' }));

/** JSON and YAML, which have the same fields. */
export function readPostgresStructure(top: Fields, format: string): Draft {
  const timings = new Map<PlanNode, Timing>();
  const whole = 'Plan' in top;
  const draft: Draft = {
    engine: 'postgres',
    format,
    roots: objectsIn(whole ? top.Plan : top).map((fields) => readNode(fields, timings)),
    partial: whole ? undefined : 'The text starts below the top of the plan.',
    statement: textOf(top['Query Text']),
    planningMs: numberOf(top['Planning Time']),
    executionMs: numberOf(top['Execution Time'] ?? top['Total Runtime']),
    jitMs: numberOf(objectsIn(objectsIn(top.JIT)[0]?.Timing)[0]?.Total),
    triggers: objectsIn(top.Triggers).map((trigger) => ({
      name: trigger['Constraint Name'] ? `for constraint ${trigger['Constraint Name']}` : printed(trigger['Trigger Name']),
      ms: numberOf(trigger.Time) ?? 0,
      calls: numberOf(trigger.Calls) ?? 0,
    })),
    details: new Map(),
  };
  if (whole) copyDetails(top, draft);
  return interpret(draft, timings);
}

function readNode(fields: Fields, timings: Map<PlanNode, Timing>): PlanNode {
  const name = textOf(fields['Relation Name'] ?? fields['CTE Name'] ?? fields['Function Name'] ?? fields.Alias);
  const alias = textOf(fields.Alias);
  const relationship = textOf(fields['Parent Relationship']);
  const node = createNode(operatorOf(fields), 'other', {
    row: rowOf(fields),
    relation: name ? { name, schema: textOf(fields.Schema), alias: alias === name ? undefined : alias } : undefined,
    index: textOf(fields['Index Name']),
    link: textOf(fields['Subplan Name']) ?? (relationship?.endsWith('Plan') ? relationship : undefined),
    cost: numberOf(fields['Total Cost']),
    estimatedRows: numberOf(fields['Plan Rows']),
    loops: numberOf(fields['Actual Loops']),
    children: objectsIn(fields.Plans).map((child) => readNode(child, timings)),
  });
  const [firstMs, lastMs, rows] = ['Startup Time', 'Total Time', 'Rows'].map((key) => numberOf(fields[`Actual ${key}`]));
  timings.set(node, { firstMs, lastMs, rows });
  copyDetails(fields, node);
  return node;
}

function copyDetails(fields: Fields, target: Draft | PlanNode): void {
  for (const [key, value] of Object.entries(inPrintedOrder(fields))) {
    const empty = !value || (typeof value === 'object' && !isRecord(value) && printed(value) === '');
    if (!TAKEN.test(key) && (!empty || key === 'Slice'))
      addDetail(target, key, printed(key === 'Workers' ? objectsIn(value).map(inPrintedOrder) : value));
  }
}

/** A plan that was kept as jsonb has its keys in another order, and a sort's size is known by the place that follows it. */
function inPrintedOrder({ 'Sort Space Used': used, 'Sort Space Type': type, ...others }: Fields): Fields {
  return used === undefined ? others : { ...others, 'Sort Space Used': used, 'Sort Space Type': type };
}

/** The name that the text format gives. */
function operatorOf(fields: Fields): string {
  let name = textOf(fields['Node Type']) ?? 'Unknown';
  const [join, mode] = [textOf(fields['Join Type']), textOf(fields['Partial Mode'])];
  if (name === 'Aggregate') name = AGGREGATES.get(String(fields.Strategy)) ?? name;
  if (name === 'SetOp') name = `${fields.Strategy === 'Hashed' ? 'Hash' : ''}SetOp ${printed(fields.Command)}`;
  if (name === 'ModifyTable') name = textOf(fields.Operation) ?? name;
  if (join && join !== 'Inner') name = `${name.replace(/ Join$/, '')} ${join} Join`;
  if (fields['Scan Direction'] === 'Backward') name += ' Backward';
  if (fields.Senders && fields.Receivers) name += ` ${printed(fields.Senders)}:${printed(fields.Receivers)}`;
  if (mode && mode !== 'Simple') name = `${mode} ${name}`;
  return fields['Parallel Aware'] ? `Parallel ${name}` : name;
}
