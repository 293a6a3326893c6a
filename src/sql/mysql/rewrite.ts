import { isNamed, namedValues, positionalValues } from '../parameters';
import type { Parameters, Scalar } from '../statement';
import { isSymbol, isWord, type Token } from './tokens';

export type Edit = readonly [token: Token, replacement: string];

/** Each placeholder with its value. */
export function bindPlaceholders(tokens: readonly Token[], parameters: Parameters | undefined): [Token, Scalar][] {
  const placeholders = tokens.filter((token) => token.type === 'placeholder');
  const keys = placeholders.map((token) => token.value);
  const values = isNamed(parameters) ? namedValues(keys, parameters) : positionalValues(keys.length, parameters);
  return placeholders.map((token, index) => [token, values[index] ?? null]);
}

/** A statement's own LIMIT overrides `sql_select_limit`, so a larger one is lowered. */
export function lowerOuterLimit(tokens: readonly Token[], limit: number): Edit[] {
  let depth = 0;
  for (let index = tokens.length - 1; index >= 0; index--) {
    const token = tokens[index]!;
    if (token.type === 'symbol') depth += Number(token.value === ')') - Number(token.value === '(');
    if (depth !== 0) continue;
    if (isWord(token, 'select', 'union', 'except', 'intersect')) break;
    if (!isWord(token, 'limit')) continue;
    const count = tokens[index + (isSymbol(tokens[index + 2], ',') ? 3 : 1)];
    return count?.type === 'number' && /^\d+$/.test(count.value) && Number(count.value) > limit ? [[count, String(limit)]] : [];
  }
  return [];
}

/** The text from the first token to the last, with edits padded so that positions stay true. */
export function rewrite(text: string, tokens: readonly Token[], edits: readonly Edit[]): string {
  let result = '';
  let from = tokens[0]!.start;
  for (const [{ start, end }, replacement] of edits.toSorted(([a], [b]) => a.start - b.start)) {
    result += text.slice(from, start) + replacement.padEnd(end - start);
    from = end;
  }
  return result + text.slice(from, tokens.at(-1)!.end);
}
