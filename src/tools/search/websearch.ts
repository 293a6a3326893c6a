import type { TextQuery } from './engine';

export interface Term {
  readonly text: string;
  readonly phrase: boolean;
  readonly negated: boolean;
}

export const wordsOf = (text: string) => text.match(/[\p{L}\p{N}\p{M}_]+/gu) ?? [];

/** A query as alternatives, each a list of terms that must all hold. The syntax is that of PostgreSQL's web search. */
export function alternativesOf({ text, syntax }: Pick<TextQuery, 'text' | 'syntax'>): Term[][] {
  if (syntax !== 'websearch') return [[{ text, phrase: syntax !== 'plain', negated: false }]];
  const alternatives: Term[][] = [[]];
  const pieces = [...text.matchAll(/(-\s*)?(?:"([^"]*)"?|([^\s"()]+))/g)];
  for (const [place, [, minus, phrase, word = '']] of pieces.entries()) {
    const terms = alternatives.at(-1)!;
    if (!minus && /^or$/i.test(word) && terms.length > 0 && place < pieces.length - 1) alternatives.push([]);
    else if (wordsOf(phrase ?? word).length > 0) terms.push({ text: phrase ?? word, phrase: !word, negated: Boolean(minus) });
  }
  return alternatives.filter((terms) => terms.length > 0);
}

/** With any one term enough, a negation would match nearly every row, and a phrase would fall apart. */
export function mayWiden(query: Pick<TextQuery, 'text' | 'syntax'>): boolean {
  if (query.syntax === 'websearch' && /(^|[\s"()!&|<:])-/.test(query.text)) return false;
  return alternativesOf(query).every((terms) => terms.every((term) => !term.phrase && !term.negated));
}
