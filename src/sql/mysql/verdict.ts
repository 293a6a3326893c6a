import { functionRefusal, refusal } from '../refusal';
import { SECRET_SETTINGS } from '../secrets';
import type { CheckOptions, FunctionCall } from '../statement';
import { words } from '../words';
import { notARead } from './statement-forms';
import { foldedName, isSymbol, isWord, matchParentheses, type Token } from './tokens';

const REFUSED_FUNCTIONS = new Map(
  Object.entries({
    'reads files on the server': 'load_file des_encrypt des_decrypt',
    'takes or releases a lock': 'get_lock release_lock release_all_locks',
    'only spends time': `sleep benchmark master_pos_wait source_pos_wait master_gtid_wait wait_for_executed_gtid_set
      wait_until_sql_thread_after_gtids wsrep_sync_wait_upto_gtid`,
    'changes a sequence': 'nextval setval',
  }).flatMap(([why, names]) => [...words(names)].map((name) => [name, why] as const)),
);

const SECRET_TABLES = words('user global_priv servers slave_master_info password_history general_log');
const LIMIT_HINTS = /max_execution_time|max_statement_time|set_var|resource_group/i;

export interface Flavour {
  readonly builtIn: ReadonlySet<string>;
  /** In MariaDB's ORACLE mode, `sequence.nextval` advances a sequence. */
  readonly oracle: boolean;
  /** The server reads even a reserved word as a name when a dot and a letter follow it at once. */
  readonly wordsQualify?: boolean;
}

/**
 * Refuses whatever in a query writes, locks or leaves state behind, and gives the calls that the catalog has to judge.
 * Every word that can start a write inside a read is reserved, so an unquoted one is never a name.
 */
export function judgeBody(text: string, tokens: readonly Token[], flavour: Flavour, options: CheckOptions): FunctionCall[] {
  const allowed = new Set(options.allowFunctions?.map((name) => name.toLowerCase()));
  const calls = new Map<string, FunctionCall>();
  let closers: Map<number, number> | undefined;

  /** `name (a, b)` also lists the columns of a CTE or a derived table. */
  function listsColumns(index: number): boolean {
    if (isSymbol(tokens[index - 1], ')') || isWord(tokens[index - 1], 'as')) return true;
    const close = (closers ??= matchParentheses(tokens)).get(index + 1) ?? tokens.length;
    return isWord(tokens[close + 1], 'as') && isSymbol(tokens[close + 2], '(');
  }

  function judgeCall(token: Token, index: number): void {
    const name = foldedName(token)!;
    const owner = isSymbol(tokens[index - 1], '.') ? tokens[index - 2] : undefined;
    const schema = owner?.type === 'word' ? text.slice(owner.start, owner.end) : owner?.value;
    if (allowed.has(name) || allowed.has(`${schema ?? options.database}.${name}`.toLowerCase())) return;
    const keepsValue = name === 'last_insert_id' && !isSymbol(tokens[index + 2], ')');
    const why = keepsValue ? 'leaves a value on the connection' : REFUSED_FUNCTIONS.get(name);
    if (why) throw functionRefusal(text, token.start, name, why);
    if ((token.type === 'word' && !owner && flavour.builtIn.has(token.value)) || listsColumns(index)) return;
    calls.set(`${schema} ${token.value}`, { name: token.value, schema, form: 'call', position: token.start });
  }

  tokens.forEach((token, index) => {
    const refuse = (construct: string, hint?: string) => refusal(text, token.start, construct, hint);
    const [previous, next] = [tokens[index - 1], tokens[index + 1]];
    if (token.type === 'hint') return judgeHint(text, token);
    if (isSymbol(token, ':=')) throw refuse(':= leaves a variable on the connection', 'Use a window function or a CTE.');
    const qualifies = flavour.wordsQualify && text[token.end] === '.' && /[a-z_]/i.test(text[token.end + 1] ?? '');
    if (token.type === 'word' && !qualifies) judgeKeyword(text, tokens, index);
    const name = foldedName(token);
    if (name === undefined) return;
    if (isSymbol(next, '(')) return judgeCall(token, index);
    const qualified = isSymbol(previous, '.');
    if (flavour.oracle && qualified && name === 'nextval') throw refuse('NEXTVAL changes a sequence');
    if (SECRET_SETTINGS.has(name) && isSymbol(tokens[index - (qualified ? 3 : 1)], '@'))
      throw refuse('this setting holds credentials');
    const inSystemDatabase =
      options.database?.toLowerCase() === 'mysql' || (qualified && foldedName(tokens[index - 2]) === 'mysql');
    if (inSystemDatabase && SECRET_TABLES.has(name)) {
      throw refuse(`mysql.${name} holds credentials`, 'information_schema.user_privileges lists accounts and rights.');
    }
  });
  return [...calls.values()];
}

function judgeKeyword(text: string, tokens: readonly Token[], index: number): void {
  const token = tokens[index]!;
  const next = tokens[index + 1];
  const refuse = (construct: string, hint?: string) => refusal(text, token.start, construct, hint);
  const locks = () => refuse('a locking clause locks rows', 'Leave FOR UPDATE, FOR SHARE or LOCK IN SHARE MODE out.');
  switch (token.value) {
    case 'into':
      throw refuse('INTO writes a file or a variable');
    case 'for':
      if (isWord(next, 'update', 'share')) throw locks();
      return;
    case 'lock':
      throw locks();
    case 'next':
      if (isWord(next, 'value') && isWord(tokens[index + 2], 'for')) throw refuse('NEXT VALUE FOR changes a sequence');
      return;
    case 'insert':
    case 'replace':
      // Both are string functions too.
      if (!isSymbol(next, '(')) throw notARead(text, token);
      return;
    case 'update':
    case 'delete':
    case 'procedure':
      throw notARead(text, token);
  }
}

function judgeHint(text: string, hint: Token): void {
  const [setting] = LIMIT_HINTS.exec(hint.value) ?? [];
  if (setting)
    throw refusal(text, hint.start, `the ${setting.toUpperCase()} hint can lift a limit`, 'Use timeout_ms and max_rows.');
  // The hint grammar has quotes of its own, and an open one could move the end of the comment.
  if (/['"`]/.test(hint.value.replace(/'[^'\\]*'|"[^"\\]*"|`[^`]*`/g, '')))
    throw refusal(text, hint.start, 'an open quote in a hint');
}
