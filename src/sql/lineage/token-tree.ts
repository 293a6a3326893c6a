import { isSymbol, isWord, type Token } from '../mysql/tokens';
import { Unreadable, type Name } from './model';

/** A dotted name is one leaf. A lone word is a name too, since only its place shows whether it is a keyword. */
export type Leaf = Token & { name?: Name };

/** An array is what stood in a pair of parentheses. */
export type Part = Leaf | Part[];

const DEEPEST = 200;

export function toTree(text: string, tokens: readonly Token[]): Part[] {
  const open: Part[][] = [[]];
  const spelling = (token: Token) => (token.type === 'word' ? text.slice(token.start, token.end) : token.value);
  const isName = (token: Token | undefined) => token?.type === 'word' || token?.type === 'name';
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at]!;
    const parts = open.at(-1)!;
    if (isSymbol(token, '(')) {
      if (open.push([]) > DEEPEST) throw new Unreadable();
      parts.push(open.at(-1)!);
    } else if (isSymbol(token, ')')) {
      if (open.length > 1) open.pop();
    } else if (isName(token)) {
      const name = [spelling(token)];
      for (; isSymbol(tokens[at + 1], '.') && (isName(tokens[at + 2]) || isSymbol(tokens[at + 2], '*')); at += 2) {
        name.push(spelling(tokens[at + 2]!));
      }
      parts.push({ ...token, name, type: name.length > 1 ? 'name' : token.type });
    } else if (token.type !== 'hint' && !isSymbol(token, ';')) {
      parts.push(token);
    }
  }
  return open[0]!;
}

export const leaf = (part: Part | undefined) => (Array.isArray(part) ? undefined : part);
export const isKeyword = (part: Part | undefined, ...words: string[]) => isWord(leaf(part), ...words);
export const isComma = (part: Part | undefined) => isSymbol(leaf(part), ',');

export function isQuery(part: Part | undefined): boolean {
  if (!Array.isArray(part)) return false;
  const [first, second] = part;
  return (
    isKeyword(first, 'select', 'with') || (isQuery(first) && (!second || isKeyword(second, ...SET_OPERATORS, 'order', 'limit')))
  );
}

export const SET_OPERATORS = ['union', 'intersect', 'except', 'minus'];
export const AFTER_FROM = ['where', 'group', 'having', 'order', 'limit', 'qualify', 'window', 'into'];
