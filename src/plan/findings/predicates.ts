import { NAME, partsOf } from '../names';
import { Nesting } from '../text/wrapping';

/** A test of one of a table's columns against something that does not come from that table. */
export interface Comparison {
  column: string;
  kind: 'equal' | 'range' | 'prefix' | 'contains';
  /** The expression around the column, where it does not stand alone. */
  wrapper?: string;
  value: string;
}

const LONGEST = 20_000;
const STRING = String.raw`'(?:[^']|'')*'`;
const TYPE_WORDS = 'varying|precision|with(?:out)? time zone|(?:year|month|day|hour|minute|second)(?: to \\w+)?';
const CAST = String.raw`::(?:"[^"]+"|[\w.]+)(?: (?:${TYPE_WORDS}))?(?:\(\d+(?:,\d+)?\))?(?:\[\])?`;
const NO_COLUMN = [
  STRING,
  CAST,
  String.raw`\bas \w+(?: charset \w+)?|\busing \w+|\bcollate \S+|\b\w+ from\b|\binterval \S+ \w+`,
  String.raw`\((?:hashed )?(?:InitPlan|SubPlan|select ?#|subquery#)[^)]*\)(?:\.col\d+)?|<\w+>|\$\d+|\b\d[\w.]*|\b\w+(?=')`,
].join('|');
const TOKEN = new RegExp(`${NO_COLUMN}|(${NAME}(?:\\.${NAME})*)(\\s?\\()?`, 'giu');
const KEYWORD = /^(and|or|not|null|true|false|any|all|array|case|when|then|else|end|is|in|like|div|mod|current_\w+)$/i;
const OPERATOR = /^ (=|<=|>=|<|>|~~\*?|like|in|between|is(?= null))(?= |\()/i;

/** The comparisons that every row must pass. Those within an OR are left out, since one index cannot serve them. */
export function comparisonsIn(condition: string | undefined, table: readonly (string | undefined)[]): Comparison[] {
  if (!condition || condition.length > LONGEST) return [];
  return conjuncts(condition, 0).flatMap((text) => {
    const [left, operator, right] = splitAt(text, OPERATOR);
    if (left === undefined || operator === undefined || right === undefined) return [];
    const [own, other] = [columnsIn(left, table), columnsIn(right, table)];
    const [side, value, columns] = own.length > 0 ? [left, right, own] : [right, left, other];
    if (new Set(columns).size !== 1 || (own.length > 0 && other.length > 0)) return [];
    const expression = bare(side);
    const alone = new RegExp(`^${NAME}(\\.${NAME})*$`, 'u').test(expression);
    const wrapper = alone ? undefined : expression.replace(TOKEN, unqualified);
    return { column: columns[0]!, kind: kindOf(operator.trim(), value), wrapper, value: value.trim() };
  });
}

/** The tables that a condition names. */
export function qualifiersIn(condition: string): string[] {
  return referencesIn(condition.slice(0, LONGEST)).flatMap((parts) => parts.at(-2) ?? []);
}

function unqualified(token: string, path?: string, call?: string): string {
  return path && !call ? path.match(new RegExp(NAME, 'gu'))!.at(-1)! : token;
}

function kindOf(operator: string, value: string): Comparison['kind'] {
  if (/^(~~|like)/i.test(operator)) return operator === '~~*' || /^\W*?'[%_]/.test(value) ? 'contains' : 'prefix';
  return /^(=|in|is)$/i.test(operator) ? 'equal' : 'range';
}

function referencesIn(text: string): string[][] {
  return [...text.matchAll(TOKEN)].flatMap(([, path, call]) => (path && !call && !KEYWORD.test(path) ? [partsOf(path)] : []));
}

function columnsIn(text: string, table: readonly (string | undefined)[]): string[] {
  return referencesIn(text).flatMap((parts) => (parts.length === 1 || table.includes(parts.at(-2)) ? parts.at(-1)! : []));
}

function conjuncts(condition: string, depth: number): string[] {
  const text = bare(condition);
  if (depth > 20 || splitAt(text, /^ or /i).length > 1) return [];
  const parts = splitAt(text, /^( and |, )/i).filter((_, index) => index % 2 === 0);
  return parts.length === 1 ? [text] : parts.flatMap((part) => conjuncts(part, depth + 1));
}

/** Splits outside brackets and quotes, keeping the separators at the odd positions. */
function splitAt(text: string, separator: RegExp): string[] {
  const parts: string[] = [];
  const nesting = new Nesting();
  let [start, read] = [0, 0];
  for (const { index } of text.matchAll(/[ ,]/g)) {
    nesting.read(text.slice(read, index));
    read = index;
    const [found] = (index >= start && !nesting.open && separator.exec(text.slice(index, index + 12))) || [];
    if (!found) continue;
    parts.push(text.slice(start, index), found);
    start = index + found.length;
  }
  return [...parts, text.slice(start)];
}

/** Without the brackets that enclose all of it. */
function bare(expression: string): string {
  let text = expression.trim();
  for (let layers = 0; layers < 20 && text.startsWith('(') && text.endsWith(')'); layers++) {
    const nesting = new Nesting();
    if ([...text.slice(0, -1).matchAll(/['"`()]/g)].some(([char]) => !nesting.read(char).open)) break;
    text = text.slice(1, -1).trim();
  }
  return text;
}
