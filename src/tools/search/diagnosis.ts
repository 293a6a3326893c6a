import type { QueryRequest } from '../../runtime/database';
import { explained } from '../../sql/explain';
import type { Context } from '../child';
import { runPart } from '../evidence/operation';
import { consult, optional, warn } from '../evidence/sources';
import { getQueryProfile } from '../query/get-query-profile';
import type { DiagnosisArguments } from './diagnose-search-query';
import { describeIndex } from './inventory';
import { statementOf } from './requests';
import { badArgument } from './target';

const MOST_LINES = 200;
const LONGEST_LINE = 500;
const ORDERS_BY_VECTOR = /<[-=#+]>|\b(l[12]_distance|cosine_distance|inner_product)(_approximate)?\s*\(/i;
const TEXT_OPERATORS = /\bMATCH_(?:ANY|ALL|REGEXP|PHRASE(?:_PREFIX|_EDGE)?)\b|\bSEARCH(?=\s*\()|@@|\bfull-?text\b/gi;

export async function diagnose({ sql, search_request, include_profile, ...scope }: DiagnosisArguments, context: Context) {
  if ((sql === undefined) === (search_request === undefined)) throw badArgument('Pass exactly one of sql and search_request.');
  const { database } = context;
  const searched = search_request && (await statementOf({ ...scope, ...search_request }, context));
  const request: QueryRequest = searched?.statement ?? { ...scope, sql: sql! };
  const { rows } = await consult(context, 'EXPLAIN', () =>
    database.derived(request, (statement) => explained(statement, 'EXPLAIN')),
  );
  const lines = rows.flatMap((cells) =>
    cells
      .filter((cell) => cell !== null)
      .join(' ')
      .split('\n'),
  );
  const plan = lines.join('\n');

  const doris = database.server.engine === 'doris';
  const operators = [...new Set(plan.match(TEXT_OPERATORS)?.map((operator) => operator.toUpperCase()))].sort();
  const ann = /ANN SORT INFO|^\s+Order By: .*<[-=#+]>/im.test(plan);
  const facets = {
    ann_pushdown_observed: ann,
    ann_sort_limit_observed: doris ? /ANN SORT LIMIT/i.test(plan) : ann && /\bLimit\b/.test(plan),
    text_match_predicate_observed: operators.length > 0,
    match_operators: operators,
    olap_scan_observed: /OlapScanNode/i.test(plan),
    profile_required_for_inverted_hit_confirmation: doris && operators.length > 0,
  };
  const indexes = searched?.target.indexes ?? [];
  const textIndexed = doris
    ? operators.length > 0 && indexes.some(({ kind }) => kind === 'text')
    : /Index Cond: .*@@|\bfull-?text\b/i.test(plan);
  const wantsVector = search_request ? search_request.mode !== 'text' : ORDERS_BY_VECTOR.test(request.sql);
  const wantsText = search_request ? search_request.mode !== 'vector' : !wantsVector;
  const findings = [
    finding(textIndexed, 'info', 'TEXT_INDEX_CONFIGURED_AND_MATCH_PLANNED', 'The text match is planned on an indexed column.'),
    finding(ann, 'info', 'ANN_PUSHDOWN_OBSERVED', 'An approximate index gives the order.'),
    finding(
      wantsVector && !ann,
      'high',
      'ANN_PUSHDOWN_NOT_OBSERVED',
      'Every vector is compared. An index needs its own metric, in ORDER BY with a LIMIT.',
    ),
    finding(wantsText && operators.length === 0, 'medium', 'SEARCH_OPERATOR_NOT_OBSERVED', 'The plan has no text match.'),
    finding(
      !doris && operators.length > 0 && !textIndexed,
      'medium',
      'TEXT_INDEX_NOT_USED',
      'Each row is matched in turn. An index needs the document spelled as it holds it.',
    ),
    finding(
      !searched,
      'medium',
      'INDEX_METADATA_NOT_BOUND',
      "Raw SQL is not checked against a table's indexes; search_request is.",
    ),
  ].flat();

  if (include_profile && searched) warn(context, 'include_profile works only with sql.');
  const profile =
    include_profile &&
    !searched &&
    (await optional(context, runPart(getQueryProfile, { ...scope, sql }, { ...context, showAs() {} })));
  const table = searched?.target.table;
  return {
    scope: {
      database: table?.database ?? scope.database ?? null,
      table: table?.name ?? null,
      mode: search_request?.mode ?? 'raw_sql',
    },
    indexes: indexes.map(describeIndex),
    explain: {
      facets,
      plan_rows: lines.slice(0, MOST_LINES).map((line) => line.slice(0, LONGEST_LINE)),
      truncated: lines.length > MOST_LINES || lines.some((line) => line.length > LONGEST_LINE),
    },
    profile: profile || null,
    findings,
  };
}

const finding = (holds: boolean, severity: string, code: string, message: string) => (holds ? [{ severity, code, message }] : []);
