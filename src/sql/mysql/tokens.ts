export interface Token {
  /** `word` may be a keyword. `name` cannot: it is quoted, or follows a dot or an `@`. */
  readonly type: 'word' | 'name' | 'string' | 'number' | 'symbol' | 'hint' | 'placeholder';
  /** Lower case for a word, unquoted for a name, the key of a `%(key)s`, and otherwise as written. */
  readonly value: string;
  readonly start: number;
  readonly end: number;
}

export function isWord(token: Token | undefined, ...values: string[]): boolean {
  return token?.type === 'word' && values.includes(token.value);
}

export function isSymbol(token: Token | undefined, value: string): boolean {
  return token?.type === 'symbol' && token.value === value;
}

/** A word or name as the server compares those of functions and system tables: without case or accents. */
export function foldedName(token: Token | undefined): string | undefined {
  return token?.type === 'word' || token?.type === 'name' ? foldName(token.value) : undefined;
}

/** The MySQL family compares the names of columns and functions without case or accents. */
export function foldName(name: string): string {
  return (/\P{ASCII}/u.test(name) ? name.normalize('NFKD').replace(/\p{M}/gu, '').toUpperCase() : name).toLowerCase();
}

/** For each index of a "(", the index of its ")". */
export function matchParentheses(tokens: readonly Token[]): Map<number, number> {
  const closers = new Map<number, number>();
  const open: number[] = [];
  tokens.forEach((token, index) => {
    if (isSymbol(token, '(')) open.push(index);
    else if (isSymbol(token, ')') && open.length > 0) closers.set(open.pop()!, index);
  });
  return closers;
}
