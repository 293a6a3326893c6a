import { words } from '../words';
import { ANY_NAME, type Item } from './outline';
import { isMark, isParenthesized, textOf, type Piece } from './token-groups';

/** Reserved words that an operand follows, so that the next word is no alias. */
export const OPERATORS = words(`
  all and as asc between binary by case collate desc distinct div else for from in interval is like mod not or order regexp rlike
  separator then using when xor
`);
export const CONSTANTS = words('null true false');
const UNIT = /^(\w+_)?(\w*second|minute|hour|day|week|month|quarter|year)s?$/;
/** What can make one operand together with a string or a name that follows, but can also name a column. */
const MAY_GO_ON = /^(_\w+|n|x|b|date|time|timestamp|match(_\w+)?|over)$/;

/** What the last piece of a select item with no AS is. Only an `alias` is sure not to be a part of the value. */
export function roleOfLast(pieces: readonly Piece[]): 'alias' | 'perhaps alias' | 'value' {
  const [before, last] = [pieces.at(-2), pieces.at(-1)];
  if (!before || before.type === 'symbol' || !last || !/^(word|name|string)$/.test(last.type)) return 'value';
  let [afterOperand, cases, intervals] = [false, 0, 0];
  const closes = ({ type, value }: Piece) =>
    afterOperand && type === 'word' && ((value === 'end' && cases > 0) || (intervals > 0 && UNIT.test(value)));
  pieces.slice(0, -1).forEach((piece, index) => {
    const word = piece.type === 'word' ? piece.value : '';
    if (closes(piece)) {
      if (word === 'end') cases--;
      else intervals--;
      return;
    }
    if (word === 'case') cases++;
    if (word === 'interval' && !isList(pieces[index + 1])) intervals++;
    // A word after an operand is an operator, whether or not it is listed.
    afterOperand = piece.type !== 'symbol' && !(word && (afterOperand || OPERATORS.has(word)));
  });
  if (closes(last) || (last.type === 'word' && CONSTANTS.has(last.value))) return 'value';
  const goesOn = before.type === 'word' ? MAY_GO_ON.test(before.value) : before.type === 'string' && last.type === 'string';
  return afterOperand && !goesOn ? 'alias' : 'perhaps alias';
}

/** INTERVAL with several operands is a function, and has no unit. */
const isList = (piece: Piece | undefined) => isParenthesized(piece) && piece!.inside.some((inner) => isMark(inner, ','));

/** The server cuts a long alias, replaces emoji, and reads a backslash as `sql_mode` says. */
const REWRITTEN = /[\\\0\ud800-\udfff]|^[^]{65}/;

/** The server also drops the spaces that an alias starts with. */
export function aliasOf(piece: Piece, sure: boolean): Omit<Item, 'value'> {
  const quote = piece.value[0]!;
  const text = piece.type === 'string' ? textOf(piece).replaceAll(quote + quote, quote) : piece.written;
  if (REWRITTEN.test(text)) return { likelyName: ANY_NAME };
  const name = text.replace(/^[^!-~\u0080-\uffff]+/, '');
  return sure ? { name } : { likelyName: name };
}
