import { refusal } from '../refusal';
import type { StatementFields } from '../statement';
import { isSymbol, isWord, type Token } from './tokens';

const QUERY_STARTS = ['select', 'with', 'values', 'table'];
const EXPLAIN_OPTIONS = ['extended', 'partitions', 'analyze'];
const ONLY_READS = 'Only SELECT, WITH, VALUES, TABLE, SHOW, DESCRIBE and EXPLAIN of a query can run.';

const HARMLESS_LISTINGS = new RegExp(
  '^(?:(?:full|extended|global|session|local|storage|all) )*(?:' +
    [
      'create (?:table|view|database|schema|function|procedure|trigger|event|sequence|package)',
      '(?:table|function|procedure|package(?: body)?|master|binlog|binary log|slaves?|replicas?|engine \\w+) status',
      'databases|schemas|tables|open tables|columns|fields|index|indexes|keys|triggers|events|status|variables|processlist',
      'engines|plugins|privileges|collation|charset|char(?:acter)? set|warnings|errors|count|(?:binary|master) logs|locales',
      '(?:table|index|user|client)_statistics|engine \\w+ mutex',
    ].join('|') +
    ')(?= |$)',
);

/** What kind of read a statement is, and the index of the first token that may hold an expression. */
export interface Form {
  kind: StatementFields['kind'];
  body: number;
}

export const WRITE: Form = { kind: 'write', body: 0 };

/** The tokens of the one statement in the text, without semicolons around it. */
export function onlyStatement(text: string, all: readonly Token[]): Token[] {
  const start = all.findIndex((token) => !isSymbol(token, ';') && token.type !== 'hint');
  if (start < 0) throw refusal(text, 0, 'there is no statement');
  const end = all.findIndex((token, index) => index > start && isSymbol(token, ';'));
  if (end < 0) return all.slice(start);
  const second = all.slice(end).find((token) => !isSymbol(token, ';'));
  if (second) throw refusal(text, second.start, 'a second statement', 'Send one statement a call.');
  return all.slice(start, end);
}

/** Knows a statement by its first words. What it does not know is refused. */
export function formOf(text: string, tokens: readonly Token[], mariadb: boolean): Form {
  const first = tokens[0]!;
  if (startsQuery(tokens, 0)) return { kind: 'query', body: 0 };
  if (isWord(first, 'show')) return listingForm(text, tokens, mariadb);
  if (!isWord(first, 'explain', 'describe', 'desc', 'analyze')) throw notARead(text, first);

  let body = 1;
  for (;;) {
    if (isWord(tokens[body], 'format') && isSymbol(tokens[body + 1], '=')) body += 3;
    else if (isWord(tokens[body], ...EXPLAIN_OPTIONS) && body + 1 < tokens.length) body++;
    else break;
  }
  if (isWord(first, 'analyze') && (!mariadb || isWord(tokens[body], 'table'))) throw notARead(text, first);
  if (startsQuery(tokens, body)) return { kind: 'explain', body };
  if (body === 1 && !isWord(first, 'analyze') && describesTable(tokens)) return { kind: 'show', body: tokens.length };
  throw notARead(text, tokens[body] ?? first);
}

function startsQuery(tokens: readonly Token[], from: number): boolean {
  let index = from;
  while (isSymbol(tokens[index], '(')) index++;
  return isWord(tokens[index], ...QUERY_STARTS);
}

/** `DESCRIBE [database.]table [column]`. */
function describesTable(tokens: readonly Token[]): boolean {
  const shape = tokens.slice(1, 7).map((token) => (token.type === 'symbol' ? token.value : token.type[0]));
  return /^[wn](\.[wn])?[wns]?$/.test(shape.join('')) && !isWord(tokens[1], 'insert', 'replace', 'update', 'delete', 'for');
}

function listingForm(text: string, tokens: readonly Token[], mariadb: boolean): Form {
  const opening = tokens.slice(1, 7).map((token) => (token.type === 'word' ? token.value : '?'));
  // MariaDB prints the account's password hash with its grants; MySQL does not.
  const [listing] = HARMLESS_LISTINGS.exec(opening.join(' ')) ?? (opening[0] === 'grants' && !mariadb ? opening : []);
  if (!listing) {
    const construct = `SHOW ${opening.slice(0, 2).join(' ').replaceAll('?', '').trim().toUpperCase()}`;
    throw refusal(text, tokens[0]!.start, `${construct} is not a listing known to be free of secrets`, 'Try information_schema.');
  }
  const where = tokens.findIndex((token) => isWord(token, 'where'));
  return { kind: 'show', body: where < 0 ? tokens.length : where };
}

export function notARead(text: string, token: Token) {
  return refusal(text, token.start, `${token.value.slice(0, 40).toUpperCase()} is not a read`, ONLY_READS);
}
