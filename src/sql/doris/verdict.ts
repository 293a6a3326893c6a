import { builtInNames } from '../mysql/built-in-names';
import { onlyStatement, WRITE } from '../mysql/statement-forms';
import { foldedName, isSymbol, isWord, type Token } from '../mysql/tokens';
import { judgeBody } from '../mysql/verdict';
import { functionRefusal, refusal } from '../refusal';
import type { CheckOptions, StatementFields } from '../statement';
import { words } from '../words';
import { judgeHint } from './hints';
import { formOf } from './statement-forms';
import { judgeTableFunctions } from './table-functions';

export const FLAVOUR = { builtIn: builtInNames('mysql'), oracle: false };

const AI_FUNCTION = /^(?:(?:ai|llm)_\w+|embed)$/;
const SECRET_TABLES = words('backend_configuration encryption_keys');
const AFTER_A_COLUMN = 'from as asc desc in is not like between and or'.split(' ');

export interface Verdict {
  /** The statement's own tokens. */
  tokens: Token[];
  kind: StatementFields['kind'];
  /** How many calls of AI functions the text holds. */
  aiCalls: number;
}

/** Doris has no read-only mode, so this is all that stands between the text and a write. */
export function judge(text: string, all: readonly Token[], options: CheckOptions): Verdict {
  for (const token of all) if (token.type === 'hint') judgeHint(text, token);
  const tokens = onlyStatement(text, all);
  const { kind, body } = options.readsInWrite ? WRITE : formOf(text, tokens);
  const code = (options.readsInWrite?.(tokens) ?? tokens.slice(body)).filter((token) => token.type !== 'hint');
  judgeTableFunctions(text, code, options.allowFunctions);
  // The words that start a write, a lock or a wait inside a read are the same as MySQL's, and reserved here too.
  const ownFunction = judgeBody(text, code, FLAVOUR, options).find((call) => call.schema !== undefined);
  if (ownFunction) throw functionRefusal(text, ownFunction.position, ownFunction.name, 'is user-defined and can do anything');

  let aiCalls = 0;
  code.forEach((token, at) => {
    const refuse = (construct: string, hint?: string) => refusal(text, token.start, construct, hint);
    const [name = '', next] = [foldedName(token), code[at + 1]];
    if (name === 'outfile' && next?.type === 'string') throw refuse('INTO OUTFILE writes files');
    if (SECRET_TABLES.has(name)) throw refuse(`information_schema.${name} holds secrets`);
    if (isWord(token, 'key') && revealsKey(code, at)) throw refuse('KEY gives the text of an encryption key');
    if (!AI_FUNCTION.test(name) || !isSymbol(next, '(') || namesCte(code, at)) return;
    if (options.aiFunctions === undefined) {
      const hint = "The connection's owner can allow it by setting aiFunctions.";
      throw refuse(`${name.toUpperCase()}() sends rows to a paid outside model`, hint);
    }
    aiCalls++;
  });
  return { tokens, kind, aiCalls };
}

/** `KEY name` is harmless only as the second argument of a cipher. */
function revealsKey(code: readonly Token[], at: number): boolean {
  if (foldedName(code[at + 1]) === undefined || isWord(code[at + 1], ...AFTER_A_COLUMN)) return false;
  if (!isSymbol(code[at - 1], ',')) return true;
  // The search is bounded, so that a long text of such calls still takes linear time.
  for (let before = at - 2, depth = 0; before > 0 && before > at - 200; before--) {
    depth += Number(isSymbol(code[before], ')')) - Number(isSymbol(code[before], '('));
    if (depth < 0) return !/^(aes|sm4)_(en|de)crypt$/.test(foldedName(code[before - 1]) ?? '');
  }
  return true;
}

/** `WITH ai_scores (a, b) AS (`. No expression is ever followed by `AS (`. */
function namesCte(code: readonly Token[], at: number): boolean {
  let close = at + 3;
  while (isSymbol(code[close], ',')) close += 2;
  return (
    isSymbol(code[close], ')') &&
    isWord(code[close + 1], 'as') &&
    isSymbol(code[close + 2], '(') &&
    at > 0 &&
    opensCte(code[at - 1])
  );
}

const opensCte = (token: Token | undefined) => isWord(token, 'with', 'recursive') || isSymbol(token, ',');
