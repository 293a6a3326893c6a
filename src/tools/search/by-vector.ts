import type { TableColumn } from '../../engines/catalog';
import { identifier, sql, type Sql } from '../../sql/template';
import { optional, warn } from '../evidence/sources';
import type { Metric, VectorArguments } from './arguments';
import { indexesOn } from './columns';
import type { Nearness, SearchIndex } from './engine';
import { isZero, queryVector } from './query-vector';
import type { Ranking, Selection } from './ranking';
import { badArgument, type Target } from './target';

export type VectorFacts = {
  metric: Metric;
  /** The search that gave the rows. */
  method: 'index' | 'iterative_index' | 'exact' | 'exact_fallback';
  index?: string;
  settings?: Nearness['settings'];
};

export function indexFor(
  target: Target,
  column: TableColumn,
  asked: Metric | undefined,
): { metric: Metric; index?: SearchIndex } {
  const indexes = indexesOn(column.name, target.indexes, 'vector').filter((index) => index.metric);
  const metric = asked ?? indexes[0]?.metric ?? 'l2';
  return { metric, index: indexes.find((index) => index.metric === metric) };
}

export const hasVector = (column: TableColumn): Sql[] => (column.nullable ? [sql`${identifier(column.name)} IS NOT NULL`] : []);

/** The two statements of a vector search: the one that an index can serve, and the exact one. */
export async function planByVector(target: Target, args: VectorArguments, selection: Omit<Selection, 'run'>, name?: string) {
  const { vectors } = target;
  const column = target.vectorColumn(args.vector_column);
  const { metric, index } = indexFor(target, column, args.metric);
  const nearnessOf = await vectors.prepare(target, column);
  const { vector, where: others } = await queryVector(target, column, args);
  if (metric === 'cosine' && isZero(vector))
    throw badArgument('A vector of zeros has no direction, so it has no cosine distance.');
  const { limit, items } = selection;
  const nearness = nearnessOf({ column, vector, metric, index, limit, ef_search: args.ef_search, probes: args.probes });

  const alias = identifier(target.alias(name ?? (metric === 'inner_product' ? 'score' : 'distance')));
  const where = [...selection.where, ...others, ...hasVector(column)];
  const statement = ({ value, order }: Pick<Nearness, 'value' | 'order'>) =>
    target.request({
      ...nearness,
      items: [...items, sql`${value} AS ${alias}`],
      where,
      order: [order ?? sql`${alias} ${metric === 'inner_product' ? sql`DESC` : sql`ASC`}`],
      limit,
    });
  return { metric, index, others, settings: nearness.settings, request: statement(nearness), exact: statement(nearness.exact) };
}

/** `others` holds for every row but the one of `like_row`. */
export async function rankByVector(
  target: Target,
  args: VectorArguments,
  selection: Selection,
  name?: string,
): Promise<Ranking<VectorFacts> & { others: Sql[] }> {
  const { metric, index, others, settings, request, exact } = await planByVector(target, args, selection, name);
  const result = await selection.run(request);
  if (!(await target.vectors.usesIndex(target, request, index)))
    return { result, others, sql: request.sql, facts: { metric, method: 'exact' } };

  const method = 'hnsw.iterative_scan' in settings ? 'iterative_index' : 'index';
  const ranking = { result, others, sql: request.sql, facts: { metric, method, index: index?.name, settings } } as const;
  // An index gives up after a number of candidates, so a short answer proves nothing. Doris filters first and by itself
  // turns exact when few rows are left, so there only IVF, which skips whole lists, can fall short.
  const trusted = target.server.engine === 'doris' && !index?.properties.index_type?.startsWith('ivf');
  if (result.rows.length >= selection.limit || result.stoppedBy || trusted) return ranking;
  const complete = await optional(target.context, selection.run(exact));
  if (!complete)
    warn(target.context, 'More rows may match: the index gave fewer than were asked for, and the exact search failed.');
  if (!complete || complete.rows.length <= result.rows.length) return ranking;
  return { result: complete, others, sql: exact.sql, facts: { metric, method: 'exact_fallback' } };
}
