import type { CheckedStatement, Syntax } from '../statement';
import type { Query } from './outline';
import { outlineTree } from './tree-queries';
import { outlineTokens } from './token-queries';

const outlines = new WeakMap<Syntax, Query | undefined>();

/** The query that a statement runs or explains. Nothing for a listing, or for nesting too deep to follow. */
export function outlineOf({ syntax, kind }: CheckedStatement): Query | undefined {
  if (!syntax || kind === 'show') return undefined;
  if (!outlines.has(syntax)) {
    outlines.set(
      syntax,
      unlessTooDeep(() => ('tree' in syntax ? outlineTree(syntax.tree) : outlineTokens(syntax.text, syntax.tokens))),
    );
  }
  return outlines.get(syntax);
}

export function unlessTooDeep<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}
