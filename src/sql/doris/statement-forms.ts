import { notARead, type Form } from '../mysql/statement-forms';
import { isSymbol, isWord, type Token } from '../mysql/tokens';
import { refusal, syntaxError } from '../refusal';

const PLAN_OPTIONS =
  'parsed analyzed rewritten logical optimized physical shape memo distributed all verbose tree graph plan process'.split(' ');

/** Left out, because they show a secret or reach out: CONFIG, ENCRYPTKEYS, CREATE LOAD or REPOSITORY, LOAD WARNINGS ON. */
const HARMLESS_LISTINGS = new RegExp(
  '^(?:(?:full|global|session|local|all|temporary|builtin|brief|auto|storage(?= engines)) )*(?:' +
    [
      'create (?:table|view|database|schema|catalog|materialized view|(?:global |session |local )?function)',
      'catalogs?|databases?|schemas|tables?|tablets?|views?|columns?|fields|index|indexes|keys?|partitions?|constraints',
      'data|type_cast|functions|variables|status|processlist|engines|plugins|privileges|grants|roles|property|properties',
      'collation|charset|char(?:acter)? set|warnings|errors|count|triggers|events|open tables|(?:procedure|function) status',
      'frontends|backends|broker|(?:compute|workload) groups|clusters|proc|resources|replica (?:status|distribution)|trash',
      'alter (?:table|materialized view)|build index|dynamic partition|convert_light_schema_change_process|rollup',
      'repositories|storage policy|whitelist|file|copy',
      'load(?! warnings on)|(?:stream|routine) load|export|delete|backup|restore|transaction|last insert|warm up job|sync job',
      'analyze|queued analyze|query (?:profile|stats)|sql_block_rule|row policy|dictionaries|inverted index|cache hotspot',
    ].join('|') +
    ')(?= |$)',
);

/** Knows a statement by its first words. What it does not know is refused. */
export function formOf(text: string, tokens: readonly Token[]): Form {
  const first = tokens[0]!;
  if (startsQuery(tokens, 0)) return { kind: 'query', body: 0 };
  if (isWord(first, 'show')) return listingForm(text, tokens, 1);
  if (isWord(first, 'admin') && isWord(tokens[1], 'show')) return listingForm(text, tokens, 2);
  if (!isWord(first, 'explain', 'describe', 'desc')) throw notARead(text, first);

  let body = 1;
  while (isWord(tokens[body], ...PLAN_OPTIONS) || tokens[body]?.type === 'hint') body++;
  if (startsQuery(tokens, body)) return { kind: 'explain', body };
  if (isWord(tokens[1], 'function') && isSymbol(tokens[3], '(')) return { kind: 'show', body: 1 };
  if (describesTable(tokens)) return { kind: 'show', body: tokens.length };
  const odd = tokens[body] ?? first;
  if ((isWord(odd, 'analyze') && startsQuery(tokens, body + 1)) || (isWord(odd, 'format') && startsQuery(tokens, body + 3))) {
    throw syntaxError(text, odd.start, `Doris has no EXPLAIN ${odd.value.toUpperCase()}; use explain_query or get_query_profile`);
  }
  throw notARead(text, odd);
}

function startsQuery(tokens: readonly Token[], from: number): boolean {
  let at = from;
  while (isSymbol(tokens[at], '(') || tokens[at]?.type === 'hint') at++;
  return isWord(tokens[at], 'select', 'with', 'values');
}

/** `DESC [[catalog.]database.]table [ALL]`. */
function describesTable(tokens: readonly Token[]): boolean {
  const name = tokens.slice(1, isWord(tokens.at(-1), 'all') ? -1 : undefined);
  const fits = (token: Token, at: number) => (at % 2 ? isSymbol(token, '.') : token.type === 'word' || token.type === 'name');
  return name.length % 2 === 1 && name.length <= 5 && name.every(fits);
}

function listingForm(text: string, tokens: readonly Token[], from: number): Form {
  const opening = tokens.slice(from, from + 6).map((token) => (token.type === 'word' ? token.value : '?'));
  const [listing] = HARMLESS_LISTINGS.exec(opening.join(' ')) ?? [];
  if (listing) return { kind: 'show', body: from + listing.split(' ').length };
  const construct = `SHOW ${opening.slice(0, 2).join(' ').replaceAll('?', '').trim().toUpperCase()}`;
  throw refusal(text, tokens[0]!.start, `${construct} is not a listing known to be harmless and free of secrets`);
}
