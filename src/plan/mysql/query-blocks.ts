import { addDetail, createNode, type Draft, type PlanNode, type Role } from '../model';
import { isRecord, numberOf, objectsIn, printed, textOf, type Fields } from '../text/fields';
import { REPEAT, rowOf } from '../text/json';
import { flatten } from '../tree';

const STEPS = new Map<string, [operator: string, role: Role]>([
  ['query_block', ['Select', 'other']],
  ['union_result', ['Union', 'other']],
  ['intersect_result', ['Intersect', 'other']],
  ['except_result', ['Except', 'other']],
  ['unary_result', ['Result', 'other']],
  ['recursive_union', ['Recursive union', 'other']],
  ['ordering_operation', ['Order', 'sort']],
  ['filesort', ['Sort', 'sort']],
  ['grouping_operation', ['Group', 'aggregate']],
  ['duplicates_removal', ['Remove duplicates', 'aggregate']],
  ['windowing', ['Window', 'aggregate']],
  ['window_functions_computation', ['Window', 'aggregate']],
  ['temporary_table', ['Temporary table', 'other']],
  ['buffer_result', ['Buffer result', 'other']],
]);
const ACCESS = new Map(
  Object.entries({
    ALL: 'Table scan',
    index: 'Index scan',
    range: 'Index range scan',
    ref: 'Index lookup',
    ref_or_null: 'Index lookup',
    eq_ref: 'Single-row index lookup',
    const: 'Constant row',
    system: 'Constant row',
  }),
);
const RANGE_CHECKED = 'Range checked';
/** A hash join that has no such test tries every pair of rows. */
const EQUALS_COLUMN = / (=|<=>) [^`' ]*`/;
/** Objects that hold figures, not further steps. */
const FIGURES = /^(cost_info|r_engine_stats|rowid_filter|index_merge|windows|sorts)$/;

/** MariaDB's JSON and version 1 of MySQL's, which list a join's tables in order and leave the joins unsaid. */
export function readQueryBlocks(top: Fields): Draft {
  const roots = stepsIn(top);
  const nodes = flatten(roots);
  // A select that reads nothing has no costs, only a message, which MariaDB puts on a table instead.
  const mysql = nodes.some(({ details }) => ['cost_info', 'rows_examined_per_scan', 'message'].some((key) => details.has(key)));
  return {
    engine: mysql ? 'mysql' : 'mariadb',
    format: mysql ? 'json v1' : 'json',
    roots,
    planningMs: numberOf(objectsIn(top.query_optimization)[0]?.r_total_time_ms),
    executionMs: roots[0]?.totalMs,
    details: new Map(),
  };
}

function stepsIn(holder: Fields): PlanNode[] {
  const tables: PlanNode[] = [];
  const others: PlanNode[] = [];
  for (const [written, value] of Object.entries(holder)) {
    const key = written.split(REPEAT)[0]!;
    if (FIGURES.test(key)) continue;
    const joins = /^(nested_loop|table|block-nl-join|read_sorted_file|range-checked-for-each-record)$/.test(key);
    const steps = Array.isArray(value) ? objectsIn(value).flatMap(stepsIn) : isRecord(value) ? stepsFor(key, value) : [];
    for (const step of steps) {
      if (key.startsWith('range-checked')) addDetail(step, RANGE_CHECKED, 'for each row');
      if (key === 'query_block' && holder.dependent === true) addDetail(step, 'dependent', 'true');
      if (key.endsWith('subqueries')) step.link = step.details.has('dependent') ? 'Subquery (dependent)' : 'Subquery';
      (joins ? tables : others).push(step);
    }
  }
  return tables.length > 0 ? [tables.reduce(join), ...others] : others;
}

function stepsFor(key: string, fields: Fields): PlanNode[] {
  if (key === 'table') return [readTable(fields)];
  if (key === 'block-nl-join') return objectsIn(fields.table).map((table) => readBuffered(table, fields));
  const known = STEPS.get(key);
  if (!known) return stepsIn(fields);
  const node = withDetails(createNode(...known, { children: stepsIn(fields) }), fields);
  if (key === 'query_block' && fields.select_id) node.operator += ` #${printed(fields.select_id)}`;
  node.cost = numberOf(objectsIn(fields.cost_info)[0]?.query_cost ?? fields.cost);
  node.loops = numberOf(fields.r_loops);
  node.rows = numberOf(fields.r_output_rows ?? fields.r_rows);
  const [ms, passes] = [numberOf(fields.r_total_time_ms), numberOf(fields.r_sort_passes)];
  if (passes) node.spill = { batches: passes };
  // A sort of a temporary table times itself alone. One that reads a table times that too, and the table counts it as "other".
  if (key === 'filesort' && !fields.table) node.ownMs = ms;
  else node.totalMs = ms;
  if (key === 'filesort' && isRecord(fields.table)) node.children[0]!.ownMs = numberOf(fields.table.r_table_time_ms);
  return [node];
}

function readTable(fields: Fields): PlanNode {
  const name = textOf(fields.table_name);
  const access = printed(fields.access_type);
  const children = stepsIn(fields);
  const node = createNode(name ? (ACCESS.get(access) ?? `Access by ${access}`) : printed(fields.message), 'other', { children });
  if (!name) return node;
  if (!name.startsWith('<') && children.every((child) => child.link)) node.role = 'scan';
  node.relation = { name, mayBeAlias: true };
  node.index = textOf(fields.key);
  node.filter = textOf(fields.attached_condition);
  const parts: unknown[] = Array.isArray(fields.used_key_parts) ? fields.used_key_parts : [];
  const lookups = Array.isArray(fields.ref)
    ? fields.ref.map((source, at) => `\`${printed(parts[at])}\` = ${printed(source)}`)
    : [];
  node.condition = lookups.join(' and ').replace(/= (const|func)\b/g, '= ?') || textOf(fields.index_condition);
  if (Array.isArray(fields.partitions)) node.partitions = { read: fields.partitions.length };
  node.estimatedRowsRead = numberOf(fields.rows_examined_per_scan ?? fields.rows);
  node.estimatedRows = node.estimatedRowsRead && (node.estimatedRowsRead * (numberOf(fields.filtered) ?? 100)) / 100;
  const [costs] = objectsIn(fields.cost_info);
  node.cost = costs ? (numberOf(costs.read_cost) ?? 0) + (numberOf(costs.eval_cost) ?? 0) : numberOf(fields.cost);
  node.loops = numberOf(fields.r_loops);
  if (node.loops !== undefined) {
    node.rowsRead = Math.round((numberOf(fields.r_rows) ?? 0) * node.loops);
    node.rows = Math.round((node.rowsRead * (numberOf(fields.r_filtered) ?? 100)) / 100);
    node.ownMs = (numberOf(fields.r_table_time_ms ?? fields.r_total_time_ms) ?? 0) + (numberOf(fields.r_other_time_ms) ?? 0);
  }
  return withDetails(node, fields);
}

/** MariaDB wraps a table that is joined through a buffer, and puts the join's own figures on the wrapper. */
function readBuffered(table: Fields, wrapper: Fields): PlanNode {
  table.materialized ??= wrapper.materialized;
  const inner = readTable(table);
  const hashed = /^B(NL|KA)H$/.test(printed(wrapper.join_type));
  const node = createNode(hashed ? 'Block hash join' : 'Block nested loop', hashed ? 'join' : 'loop', { children: [inner] });
  node.condition = textOf(wrapper.attached_condition);
  const [tried, each] = [numberOf(wrapper.r_loops), numberOf(wrapper.r_effective_rows)];
  if (tried !== undefined && each !== undefined)
    node.rows = Math.round((tried * each * (numberOf(wrapper.r_filtered) ?? 100)) / 100);
  if ('r_unpack_time_ms' in wrapper)
    node.ownMs = (numberOf(wrapper.r_unpack_time_ms) ?? 0) + (numberOf(wrapper.r_other_time_ms) ?? 0);
  return withDetails(node, wrapper);
}

function join(outer: PlanNode, inner: PlanNode): PlanNode {
  if (inner.operator.startsWith('Block ') && inner.children.length === 1)
    return { ...inner, children: [outer, ...inner.children] };
  const hashed = inner.details.get('using_join_buffer') === 'hash join';
  const matched = hashed && EQUALS_COLUMN.test(inner.filter ?? '');
  return createNode(hashed ? 'Hash join' : 'Nested loop', hashed ? 'join' : 'loop', {
    children: [outer, inner],
    condition: matched ? inner.filter : inner.details.has(RANGE_CHECKED) ? 'range checked for each row' : undefined,
    estimatedRows: numberOf(inner.details.get('rows_produced_per_join')),
    rows: inner.rows,
  });
}

function withDetails(node: PlanNode, fields: Fields): PlanNode {
  node.row = rowOf(fields);
  for (const [key, value] of Object.entries(fields)) {
    if (value !== undefined && (FIGURES.test(key) || objectsIn(value).length === 0)) addDetail(node, key, printed(value));
  }
  return node;
}
