import type { RawStmt, ScanToken } from 'libpg-query';
import { SluiceError } from '../../errors/sluice-error';
import { syntaxError } from '../refusal';
import { offsetOfByte, walk, type PostgresParser } from './parser';

/** Every server from this version on divides a text into the names and numbers that our grammar does. */
export const READS_AS_WE_DO = 17;

/** When each word stopped being an ordinary name. Before that, `FROM system_user` is a table and `json_value(…)` a user's function. */
const KEYWORD_SINCE = new Map(
  Object.entries({
    10: 'xmlnamespaces xmltable',
    13: 'normalize',
    16: 'json_array json_arrayagg json_object json_objectagg system_user',
    17: 'json json_exists json_query json_scalar json_serialize json_table json_value merge_action',
  }).flatMap(([since, list]) => list.split(' ').map((word) => [word, Number(since)] as const)),
);
const MAY_DIFFER = /\b(json_|json(\s|\(|\/\*|--)|system_user|merge_action|normalize|xml[tn]|0[xob])|\d_\d/i;

/** An older server reads `1_000` as `1 AS _000`, and `0x1F` as `0 AS x1F`. */
const NEW_NUMBER = /^(0[xob]|\.?\d.*_)/i;
const NEW_NUMBERS_SINCE = 16;

/** Takes the place of a word's first two letters, which makes it an ordinary name and moves nothing. */
const DISGUISE = '_0';
const disguised = (word: string) => DISGUISE + word.slice(2);
const UNDISGUISED = new Map([...KEYWORD_SINCE.keys()].map((word) => [disguised(word), word]));

/** Reads a text as the server of an earlier version will, so that what is judged and traced is what runs. */
export function asOfVersion(parser: PostgresParser, major: number): PostgresParser {
  const since = ({ text }: ScanToken) => KEYWORD_SINCE.get(text.toLowerCase()) ?? 0;

  function parse(text: string): RawStmt[] {
    const statements = attempt(parser, text);
    const tokens = MAY_DIFFER.test(text) ? scanned(parser, text) : [];
    const tooNew = (token: ScanToken, version: number, advice = '') =>
      syntaxError(text, offsetOfByte(text, token.start), `${token.text} needs PostgreSQL ${version} or later${advice}`);
    const number = major < NEW_NUMBERS_SINCE && tokens.find((token) => NEW_NUMBER.test(token.text));
    if (number) throw tooNew(number, NEW_NUMBERS_SINCE, '; write it in plain digits');

    // Only as a call does `json` differ, and version 16 needs it as a keyword elsewhere.
    const names = tokens.filter((token, at) => since(token) > major && (token.text.length > 4 || tokens[at + 1]?.text === '('));
    const older = names.length > 0 ? withNames(parser, text, names) : statements;
    if (!(older instanceof SluiceError)) return older;
    if (statements instanceof SluiceError) throw statements;
    const culprit = names.findLast((token) => offsetOfByte(text, token.start) <= older.details.position!) ?? names[0]!;
    throw tooNew(culprit, since(culprit));
  }
  return { ...parser, parse };
}

function attempt(parser: PostgresParser, text: string): RawStmt[] | SluiceError {
  try {
    return parser.parse(text);
  } catch (error) {
    if (error instanceof SluiceError) return error;
    throw error;
  }
}

function scanned(parser: PostgresParser, text: string): ScanToken[] {
  try {
    return parser.scan(text).filter((token) => !/^(--|\/\*)/.test(token.text));
  } catch (error) {
    // The parser says where the fault is.
    parser.parse(text);
    throw error;
  }
}

function withNames(parser: PostgresParser, text: string, names: readonly ScanToken[]): RawStmt[] | SluiceError {
  const bytes = Buffer.from(text);
  for (const { start } of names) bytes.write(DISGUISE, start);
  const statements = attempt(parser, bytes.toString());
  if (statements instanceof SluiceError) return statements;
  walk(statements, (_, node) => {
    for (const [field, value] of Object.entries(node)) {
      if (UNDISGUISED.has(value)) Object.assign(node, { [field]: UNDISGUISED.get(value) });
    }
  });
  return statements;
}
