import { ANN_INDEX_REQUIRED, DIMENSION_UNKNOWN, METRIC_UNSUPPORTED, SEARCH_UNSUPPORTED } from '../../errors/reasons/search';
import { SluiceError } from '../../errors/sluice-error';
import type { QueryRequest } from '../../runtime/database';
import { sql } from '../../sql/template';
import type { Context } from '../child';
import { toRows } from '../rows';
import type { SearchRequest } from './arguments';
import { textColumnsOf, tieBreakers } from './by-text';
import { planByVector, rankByVector } from './by-vector';
import { indexesOn } from './columns';
import type { TextMatch } from './engine';
import type { Selection } from './ranking';
import { answerOf, selectionOf } from './searches';
import { badArgument, Target } from './target';

const DISTANCE = '__mcp_vector_distance';

/** `search_data`, whose hybrid mode is a text filter under a vector order. */
export async function searchByRequest(request: SearchRequest, context: Context) {
  const { target, selection, near, match } = await read(request, context);
  if (near) return answerOf(await rankByVector(target, near, selection, DISTANCE), context);
  const statement = textStatement(target, selection, match);
  return { ...toRows(await selection.run(statement), context), sql: statement.sql };
}

/** The statement that `search_data` would try first. */
export async function statementOf(
  request: SearchRequest,
  context: Context,
): Promise<{ target: Target; statement: QueryRequest }> {
  const { target, selection, near, match } = await read(request, context);
  const statement = near
    ? (await planByVector(target, near, selection, DISTANCE)).request
    : textStatement(target, selection, match);
  return { target, statement };
}

function textStatement(target: Target, selection: Selection, match: TextMatch | undefined): QueryRequest {
  // The answer has no score column, and Doris computes a score only as one.
  const score = target.server.engine === 'doris' ? undefined : match?.score;
  return target.request({ ...selection, order: score && [sql`${score} DESC`, ...tieBreakers(target)] });
}

async function read(request: SearchRequest, context: Context) {
  const { mode, query, fields, vector, text_operator = 'any' } = request;
  if (mode === 'vector' ? query !== undefined : !query || !fields) {
    throw badArgument(mode === 'vector' ? 'The mode vector takes no query.' : `The mode ${mode} needs query and fields.`);
  }
  if ((mode === 'text') === (vector !== undefined))
    throw badArgument(`The mode ${mode} ${vector ? 'takes no' : 'needs a'} vector.`);
  const target = await Target.of(context, request);
  const selection = selectionOf(target, {
    limit: request.top_k,
    select_columns: request.return_fields,
    filters: request.filters,
  });
  const near = vector && { query_vector: vector, vector_column: request.vector_field };
  if (near && target.server.engine === 'doris') requireAnnIndex(target, near.vector_column);
  if (query === undefined) return { target, selection, near };
  const match = await target.engine.match(target, {
    columns: textColumnsOf(target, fields!),
    text: query,
    syntax: text_operator === 'any' || text_operator === 'all' ? 'plain' : text_operator,
    any: text_operator === 'any',
  });
  return { target, selection: { ...selection, where: [match.condition, ...selection.where] }, near, match };
}

/** With no metric among the arguments, only an index can say which is meant. */
function requireAnnIndex(target: Target, name: string | undefined): void {
  const { indexes, table, server } = target;
  if (parseInt(server.version ?? '4') < 4) throw new SluiceError(SEARCH_UNSUPPORTED, 'Vector search needs Doris 4.');
  const any = name !== undefined || indexes.some((index) => index.kind === 'vector');
  const [index] = any ? indexesOn((name ? target.column(name) : target.vectorColumn(name)).name, indexes, 'vector') : [];
  const hint = 'vector_search can search it exactly.';
  if (!index) throw new SluiceError(ANN_INDEX_REQUIRED, `${name ?? table.sqlName} has no ANN index.`, { hint });
  if (!index.metric)
    throw new SluiceError(METRIC_UNSUPPORTED, `${index.name} uses the metric ${index.properties.metric_type}.`, { hint });
  if (!index.dimension) throw new SluiceError(DIMENSION_UNKNOWN, `${index.name} states no dim.`, { hint });
}
