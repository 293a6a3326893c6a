import type { A_Expr, A_Indirection, ColumnRef, FuncCall, Node, ParamRef, RangeFunction, RangeVar, RawStmt } from 'libpg-query';
import { functionRefusal, refusal } from '../refusal';
import { SECRET_SETTINGS } from '../secrets';
import type { FunctionCall, StatementFields } from '../statement';
import { words } from '../words';
import { whyRefused } from './functions';
import { nameParts, offsetOfByte, walk, type PostgresParser } from './parser';

const SECRET_RELATIONS = words(`
  pg_authid pg_shadow pg_auth_history pg_user_mapping pg_user_mappings _pg_user_mappings user_mapping_options pg_subscription
  pg_hba_file_rules pg_ident_file_mappings pg_file_settings
`);
const EVERYDAY_OPERATORS = words('= <> < > <= >= + - * / % || ~~ !~~ ~~* !~~* -> ->>');
const ONLY_READS = 'Only SELECT, WITH, VALUES, TABLE, SHOW and EXPLAIN of those can run.';

export interface Verdict {
  statement: RawStmt;
  kind: StatementFields['kind'];
  /** Positions here count bytes; few of them are ever shown. */
  calls: FunctionCall[];
  placeholders: number;
}

/** Accepts exactly one statement whose whole tree only reads. */
export function judge(parser: PostgresParser, text: string, allowFunctions: readonly string[]): Verdict {
  const { refuse, firstToken } = placesIn(parser, text);
  const [statement, second] = parser.parse(text);
  if (!statement?.stmt) throw refuse(0, 'there is no statement');
  if (second) throw refuse(firstToken(second.stmt_location ?? 0)?.start, 'a second statement', 'Send one statement a call.');
  const kind = kindOf(statement.stmt);
  if (!kind) {
    const start = firstToken(0);
    const main = /^with$/i.test(start?.text ?? '') ? firstToken(0, /^(insert|update|delete|merge)$/i) : start;
    throw refuse(main?.start, `${main?.text.toUpperCase()} is not a read`, ONLY_READS);
  }
  return { statement, kind, ...judgeParts(parser, text, statement.stmt, allowFunctions) };
}

/** Refuses whatever in a tree does more than read, and gives the calls that the catalog has to judge. */
export function judgeParts(parser: PostgresParser, text: string, tree: object, allowFunctions: readonly string[]) {
  const { refuse, firstToken } = placesIn(parser, text);
  const calls = new Map<string, FunctionCall>();
  const functionAliases = new Set<string | undefined>();
  const qualifiedColumns: ColumnRef[] = [];
  let placeholders = 0;

  function call(parts: (string | undefined)[], form: FunctionCall['form'], position = 0): void {
    const name = parts.at(-1);
    const schema = parts.at(-2);
    if (name === undefined || allowFunctions.includes(name) || allowFunctions.includes(`${schema}.${name}`)) return;
    const why = form === 'call' || form === 'value' ? whyRefused(name) : undefined;
    if (why) throw functionRefusal(text, offsetOfByte(text, position), name, why);
    const key = `${form} ${schema} ${name}`;
    if (!calls.has(key)) calls.set(key, { name, schema, form, position });
  }

  walk(tree, (key, node) => {
    switch (key) {
      case 'FuncCall':
        return call(nameParts((node as FuncCall).funcname), 'call', (node as FuncCall).location);
      case 'ColumnRef':
        return void ((node as ColumnRef).fields!.length > 1 && qualifiedColumns.push(node));
      case 'A_Indirection': {
        const { arg, indirection } = node as A_Indirection;
        const { location } = Object.values(arg!)[0] as { location?: number };
        return nameParts(indirection).forEach((field) => call([field], 'value', location));
      }
      case 'A_Expr': {
        const parts = nameParts((node as A_Expr).name);
        if (parts.length > 1 || !(EVERYDAY_OPERATORS.has(parts[0]!) || /^[A-Z]/.test(parts[0]!))) {
          call(parts, 'operator', (node as A_Expr).location);
        }
        return;
      }
      case 'RangeFunction':
        return void functionAliases.add((node as RangeFunction).alias?.aliasname);
      case 'RangeVar': {
        const { schemaname = 'pg_catalog', relname = '', location } = node as RangeVar;
        const system = schemaname === 'pg_catalog' || schemaname === 'information_schema';
        if (schemaname === 'pg_toast' || (system && SECRET_RELATIONS.has(relname))) {
          throw refuse(location, `${relname} holds credentials`, 'pg_roles and the pg_stat views give the rest.');
        }
        return;
      }
      case 'ParamRef':
        placeholders = Math.max(placeholders, (node as ParamRef).number ?? 0);
        return;
      case 'intoClause':
        throw refuse(firstToken(0, /^into$/i)?.start, 'SELECT INTO creates a table');
      case 'LockingClause': {
        const tokens = parser.scan(text);
        const at = tokens.find(({ text }, index) => /^for (update|share|no|key)$/i.test(`${text} ${tokens[index + 1]?.text}`));
        throw refuse(at?.start, 'FOR UPDATE and FOR SHARE lock rows', 'Leave the locking clause out.');
      }
      case 'VariableShowStmt':
        if (SECRET_SETTINGS.has((node as { name: string }).name.toLowerCase())) throw refuse(0, 'this setting holds credentials');
        return;
      default:
        if (key.endsWith('Stmt') && !/^[Ss]electStmt$/.test(key) && !(key === 'ExplainStmt' && key in tree)) {
          const verb = /^[A-Z][a-z]+/.exec(key)![0];
          throw refuse(firstToken(0, new RegExp(`^${verb}$`, 'i'))?.start, `${verb.toUpperCase()} is not a read`, ONLY_READS);
        }
    }
  });

  // `t.name` passes t to a function. Only the alias of a function in FROM can stand for a plain value such as a path.
  for (const { fields, location } of qualifiedColumns) {
    const parts = nameParts(fields);
    const plainValue = functionAliases.has(parts.at(-2)) || functionAliases.has(undefined);
    call(parts.slice(-1), plainValue ? 'value' : 'row', location);
  }
  return { calls: [...calls.values()], placeholders };
}

function placesIn(parser: PostgresParser, text: string) {
  const refuse = (location: number | undefined, construct: string, hint?: string) =>
    refusal(text, offsetOfByte(text, location), construct, hint);
  const firstToken = (from: number, wanted = /^\w/) =>
    parser.scan(text).find((token) => token.start >= from && wanted.test(token.text));
  return { refuse, firstToken };
}

function kindOf(node: Node): StatementFields['kind'] | undefined {
  if ('SelectStmt' in node) return 'query';
  if ('ExplainStmt' in node) return 'explain';
  return 'VariableShowStmt' in node ? 'show' : undefined;
}
