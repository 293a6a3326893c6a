import { INDEX_NOT_FOUND } from '../../errors/reasons/search';
import { SluiceError } from '../../errors/sluice-error';
import type { Context } from '../child';
import { foreignText } from '../evidence/foreign-text';
import { pick, sameWord } from '../evidence/records';
import { subjectOf } from '../evidence/subjects';
import { pageOf } from '../lists';
import type { Subject } from './arguments';
import { dimensionOf, indexesOn, kindOf } from './columns';
import type { SearchIndex } from './engine';
import type { ColumnsArguments } from './list-searchable-columns';
import { engineFor, Target } from './target';

const MOST_TASKS = 100;
const TASK_FIELDS = `job_id table:table_name partition:partition_name state progress create_time finish_time
  alter_indexes:alter_inverted_indexes`;

export async function searchableColumns(args: ColumnsArguments, context: Context) {
  const { database } = context;
  const { server } = database;
  const tables = args.table
    ? [await subjectOf(context, { ...args, table: args.table })]
    : (await database.schemaIndex(args)).tables;
  const byTable = Map.groupBy(await engineFor(server).indexes(context, tables), (index) => index.tableId);
  const items = tables
    .toSorted((a, b) => a.sqlName.localeCompare(b.sqlName))
    .flatMap((table) =>
      table.columns.flatMap((column) => {
        const own = indexesOn(column.name, byTable.get(table.id) ?? []);
        const kind = kindOf(column, server.engine, own) ?? (own.some((index) => index.language) ? 'text' : undefined);
        if (!kind || (kind === 'text' && own.length === 0 && !args.include_unindexed_text)) return [];
        const indexes = own.map(({ name, type, metric, language, columns, where }) => ({
          ...{ name, type, metric, language, where },
          columns: columns.length > 1 ? [...columns] : undefined,
        }));
        const dimension = dimensionOf(column, own) ?? null;
        return { table: table.sqlName, schema: table.schema, column: column.name, kind, type: column.type, dimension, indexes };
      }),
    );
  return pageOf(items, args, context, (item) => [item.table, item.column]);
}

export function describeIndex({
  name,
  type,
  columns,
  properties,
  comment,
  language,
  metric,
  dimension,
  expression,
  where,
}: SearchIndex) {
  const analyzer = properties.analyzer ?? properties.built_in_analyzer;
  return {
    name,
    index_type: type,
    columns,
    properties,
    comment: comment ?? null,
    parser: (analyzer ? properties.parser : language) ?? null,
    analyzer: analyzer ?? null,
    metric_type: properties.metric_type ?? metric ?? null,
    dimension: dimension ?? null,
    expression,
    where,
  };
}

export async function inspect(args: Subject & { index?: string }, context: Context) {
  const target = await Target.of(context, args);
  const chosen = target.indexes.filter(({ name }) => sameWord(name, args.index ?? name));
  if (args.index && chosen.length === 0) {
    const hint = `Its search indexes: ${target.indexes.map(({ name }) => name).join(', ') || 'none'}.`;
    throw new SluiceError(INDEX_NOT_FOUND, `${target.table.sqlName} has no search index ${args.index}.`, { hint });
  }
  const items = chosen.map(describeIndex);
  const tasks = (await target.engine.buildTasks?.(target)) ?? [];
  const [text, vector] = ['text', 'vector'].map((kind) => chosen.some((index) => index.kind === kind)) as [boolean, boolean];
  return {
    items,
    build_tasks: tasks
      .slice(-MOST_TASKS)
      .map((task) => ({ ...pick(task, TASK_FIELDS), message: foreignText(context, task.msg) })),
    capabilities: {
      text,
      vector,
      hybrid: text && vector,
      metrics: [...new Set(items.flatMap((item) => item.metric_type ?? []))],
    },
    truncated: tasks.length > MOST_TASKS,
  };
}
