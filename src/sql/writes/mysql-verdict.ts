import { foldedName, isSymbol, isWord, type Token } from '../mysql/tokens';
import type { CheckedStatement, CheckOptions, Dialect } from '../statement';
import { words } from '../words';
import { isARead, notAChange } from './refusal';

const ROW_VERBS = ['insert', 'replace', 'update', 'delete'];
const DEFINITIONS = new RegExp(
  '^(?:' +
    [
      'create (?:or replace )?(?:(?:unique|fulltext|spatial|vector|materialized) )?(?:table|index|view|database|schema|sequence)',
      '(?:create|create or replace|alter) (?:algorithm \\? \\w+ )?(?:sql security invoker )?view',
      'drop (?:materialized )?(?:tables?|index|view|database|schema|sequence)',
      'alter (?:(?:online|ignore|materialized) )?(?:table|view|sequence)',
      '(?:rename|analyze|optimize) tables?|truncate|refresh materialized view|build index',
    ].join('|') +
    ')(?= |$)',
);
const SYSTEM_DATABASES = words('mysql sys information_schema performance_schema __internal_schema');
/** The others keep their rows in a named file or on another server. */
const LOCAL_ENGINES = words('innodb myisam aria memory heap archive csv blackhole rocksdb ndb ndbcluster olap');
const REACHING_OUT = words('load_file outfile dumpfile');

/** Accepts exactly one statement that changes rows or the objects that hold them, and whose expressions only read. */
export function checkMysqlWrite(dialect: Dialect, source: string, options: CheckOptions): CheckedStatement {
  return dialect.check(source, { ...options, readsInWrite: (tokens) => readsIn(tokens, options.database) });
}

/** Knows a write by its first words, and gives the tokens in which an expression may stand. */
function readsIn(all: readonly Token[], database = ''): Token[] {
  const tokens = all.filter((token) => token.type !== 'hint');
  let depth = 0;
  const depths = tokens.map((token) => (depth += Number(isSymbol(token, '(')) - Number(isSymbol(token, ')'))));
  const find = (from: number, ...keywords: string[]) => {
    const found = tokens.findIndex((token, at) => at >= from && depths[at] === 0 && isWord(token, ...keywords));
    return found < 0 ? tokens.length : found;
  };
  const verb = isWord(tokens[0], 'with') ? find(0, ...ROW_VERBS) : 0;
  const opening = tokens.slice(verb, verb + 10).map((token) => (token.type === 'word' ? token.value : '?'));
  const changesRows = isWord(tokens[verb], ...ROW_VERBS);
  if (!changesRows && !DEFINITIONS.test(opening.join(' '))) {
    if (verb > 0 || (/^(select|show|explain|desc|describe)$/.test(opening[0]!) && find(0, 'into') === tokens.length))
      throw isARead();
    throw notAChange(`${opening.slice(0, 2).join(' ').replaceAll('?', '').trim().toUpperCase()} is not one change to data`);
  }

  const query = tokens.findIndex(
    (token, at) => isWord(token, 'select') || (at > 2 && isWord(token, 'table', 'with') && isWord(tokens[at - 1], 'as')),
  );
  const inserts = isWord(tokens[verb], 'insert', 'replace');
  const headEnd = changesRows
    ? find(verb, 'set', 'where', ...(inserts ? ['select', 'values'] : []))
    : query < 0
      ? tokens.length
      : query;
  const isSystem = (name = '') => SYSTEM_DATABASES.has(name.toLowerCase());
  if (isSystem(database)) throw notAChange(`a change inside the system database ${database}`);
  tokens.slice(verb, headEnd).forEach((token, index, head) => {
    const [name = '', next] = [foldedName(token), head[index + 1]];
    if (isSystem(name) && (isSymbol(next, '.') || /^(database|schema)$/.test(opening[1]!)))
      throw notAChange(`a change inside the system database ${name}`);
    if (changesRows) return;
    const value = head[index + (isSymbol(next, '=') ? 2 : 1)];
    const option =
      token.type === 'word' &&
      depths[verb + index] === 0 &&
      !isWord(head[index - 2], 'change') &&
      !(isWord(head[index - 3], 'change') && isWord(head[index - 2], 'column')) &&
      !isWord(head[index - 1], 'add', 'column', 'modify', 'change', 'drop', 'rename', 'to', 'alter', 'after', 'table', 'exists');
    if (option && name === 'engine' && !LOCAL_ENGINES.has(value?.value.replace(/['"]/g, '').toLowerCase() ?? ''))
      throw notAChange('a storage engine that reaches files or another server');
    const namesPlace = token.type === 'word' && (name === 'directory' || name === 'connection') && value?.type === 'string';
    if (REACHING_OUT.has(name) || namesPlace || (name === 'tablespace' && isWord(head[index - 1], 'import', 'discard')))
      throw notAChange(`${name.toUpperCase()} reaches files, accounts or another server`);
  });
  const hints = all.filter((token) => token.type === 'hint');
  if (!changesRows) return [...hints, ...tokens.slice(headEnd)];

  // A bracket after the target lists columns, and is no call.
  let body = verb + 1;
  if (inserts) {
    while (isWord(tokens[body], 'low_priority', 'high_priority', 'delayed', 'ignore', 'into', 'overwrite', 'table')) body++;
    for (body++; isSymbol(tokens[body], '.');) body += 2;
    if (isWord(tokens[body], 'with') && isWord(tokens[body + 1], 'label')) body += 3;
  }
  const isUpsert = (at: number) =>
    isWord(tokens[at], 'duplicate') && isWord(tokens[at + 1], 'key') && isWord(tokens[at + 2], 'update');
  // Locking clauses stay, to be refused: MySQL 9.6 also deletes the rows of a DELETE's subquery if that is FOR UPDATE.
  const rest = tokens.slice(body).filter((_, index) => !isUpsert(body + index - 1) && !isUpsert(body + index - 2));
  // In the verb's place, so that what follows is judged as the inside of a query.
  return [...hints, ...tokens.slice(0, verb), { ...tokens[verb]!, value: 'select' }, ...rest];
}
