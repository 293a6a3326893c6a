import { MASKED } from '../../runtime/masking/rules';
import type { Context } from '../child';
import { warn } from '../evidence/sources';
import { toRows } from '../rows';
import type { RowArguments, Subject, TextArguments, VectorArguments } from './arguments';
import { rankByText, textColumnsOf } from './by-text';
import { rankByVector } from './by-vector';
import { conditionsOf } from './filters';
import { limitFor, shown, type Ranking, type Selection } from './ranking';
import { named, Target } from './target';

export function selectionOf(target: Target, args: RowArguments): Selection {
  const limit = limitFor(target, args.limit);
  const items = named(target.shownColumns(args.select_columns));
  return { items, where: conditionsOf(target, args.filters), limit, run: shown(target, limit) };
}

export const answerOf = <Facts>({ result, sql, facts }: Ranking<Facts>, context: Context) => ({
  ...toRows(result, context),
  ...facts,
  sql,
});

export async function searchVectors(args: Subject & RowArguments & VectorArguments, context: Context) {
  const target = await Target.of(context, args);
  return answerOf(await rankByVector(target, args, selectionOf(target, args)), context);
}

export async function searchText(args: Subject & RowArguments & TextArguments, context: Context) {
  const target = await Target.of(context, args);
  const ranking = await rankByText(target, args, selectionOf(target, args));
  if (!ranking.scored) warn(context, UNSCORED);
  // Doris's score() names no column, so masking cannot follow it by itself.
  else if (target.server.engine === 'doris') {
    const mask = await context.database.masking.table(target.table);
    const hidden = textColumnsOf(target, args.text_column).some(({ name }) => mask.hides(name));
    for (const row of hidden ? ranking.result.rows : []) row[row.length - 1] = MASKED;
  }
  return answerOf(ranking, context);
}

export const UNSCORED = 'The text matches are in no order: scores need Doris 4, an index with a parser, and a word to look for.';
