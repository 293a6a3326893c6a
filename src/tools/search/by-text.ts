import { identifier, sql } from '../../sql/template';
import { warn } from '../evidence/sources';
import type { TextArguments } from './arguments';
import type { TextQuery } from './engine';
import type { Ranking, Selection } from './ranking';
import { named, type Target } from './target';
import { mayWiden, wordsOf } from './websearch';

export type TextFacts = {
  /** The reading that gave the rows. */
  match_mode: 'all' | 'any';
  widened: boolean;
  language?: string;
};

/** Equal scores are common, so the key keeps their order steady. Doris scores only under a sort by the score alone. */
export const tieBreakers = (target: Target) => (target.server.engine === 'doris' ? [] : named(target.primaryKey));

export function textColumnsOf(target: Target, names: string | readonly string[]) {
  return [...new Set([names].flat().map((name) => target.textColumn(name)))];
}

export async function rankByText(
  target: Target,
  args: TextArguments,
  selection: Selection,
): Promise<Ranking<TextFacts> & { scored: boolean }> {
  const { query: text, query_mode: syntax = 'websearch', match_mode = 'all_then_any', language } = args;
  const query: TextQuery = { columns: textColumnsOf(target, args.text_column), text, syntax, language, any: false };
  const alias = identifier(target.alias('score'));

  async function attempt(any: boolean, widened: boolean) {
    const { condition, score, language: used } = await target.engine.match(target, { ...query, any });
    if (language && !target.table.schema && language !== used)
      warn(target.context, 'language was ignored: here the index decides it.');
    const request = target.request({
      items: [...selection.items, ...(score ? [sql`${score} AS ${alias}`] : [])],
      where: [condition, ...selection.where],
      order: score && [sql`${alias} DESC`, ...tieBreakers(target)],
      limit: selection.limit,
    });
    const facts: TextFacts = { match_mode: any ? 'any' : 'all', widened, language: used };
    return { result: await selection.run(request), sql: request.sql, facts, scored: score !== undefined };
  }

  const widens = mayWiden(query);
  if (match_mode === 'any' && !widens)
    warn(target.context, 'Every term was required, because the query has a phrase or a negation.');
  const first = await attempt(match_mode === 'any' && widens, false);
  // A single word can still be several terms, in a script without spaces.
  const several = wordsOf(text).length > 1 || /\p{Lo}/u.test(text);
  return first.result.rows.length === 0 && match_mode === 'all_then_any' && widens && several ? attempt(true, true) : first;
}
