import { unquote } from './lexing';
import { dorisFailure, unknownStatement } from './statements';

export const STRING = String.raw`'(?:\\[^]|''|[^'\\])*'|"(?:\\[^]|""|[^"\\])*"`;

const nameOf = (column) => [column].flat()[0];

/** A result from a list of objects. */
export function recordsOf(records, columns = Object.keys(records[0] ?? { Name: '' })) {
  return { columns, rows: records.map((record) => columns.map((column) => record[nameOf(column)] ?? null)) };
}

/** The full name and the content of a table, or of a table function. A content may be a function of the session. */
export function resolveTable(doris, session, written) {
  const call = /^(\w+) ?\(/.exec(written)?.[1];
  const [name, database = session.database, catalog = session.catalog] = written.split('.').reverse();
  if (!call && !database) throw dorisFailure('No database selected');
  const key = call
    ? `${call.toLowerCase()}()`
    : `${catalog}.${database}.${database === 'information_schema' ? name.toLowerCase() : name}`;
  const table = doris.tables.get(key);
  if (!table)
    throw dorisFailure(
      call ? `Could not find table function ${call}` : `Table [${name}] does not exist in database [${database}].`,
    );
  if (session.user === 'reader' && !call && !/^internal\.(shop|information_schema)\./.test(key)) {
    throw dorisFailure(
      `Permission denied: user ['reader'@'%'] does not have privilege for [ PrivPredicate{Select_priv} ] command on [${key}]`,
    );
  }
  return { key, name, ...(typeof table === 'function' ? table(session, written) : table) };
}

/** `SELECT columns FROM table [WHERE a = 'x' AND ...] [ORDER BY ...] [LIMIT n]`, which is all that it can evaluate. */
export function addSelect(doris) {
  doris.on(/^EXPLAIN SELECT .+? FROM ([\w.]+)(?: |$)/is, ([, from], session) => {
    const { key, rows } = resolveTable(doris, session, from);
    const scan = [
      '0:VOlapScanNode',
      `   TABLE: ${key.replace('internal.', '')}`,
      `   cardinality=${rows.length}, avgRowSize=0.0`,
    ];
    return { columns: ['Explain String'], rows: ['PLAN FRAGMENT 0', ...scan.map((line) => `  ${line}`)].map((line) => [line]) };
  });
  const shape = /^SELECT (.+?) FROM (\w+ ?\(.*?\)|\S+)(?: WHERE (.+?))?(?: ORDER BY [\w, ]+?)?(?: LIMIT (\d+))?$/is;
  doris.on(shape, ([statement, list, from, where = '', limit], session) => {
    const { columns, rows } = resolveTable(doris, session, from);
    const indexOf = (name) => {
      if (!/^\w+$/.test(name)) throw unknownStatement(doris, statement);
      const index = columns.findIndex((column) => nameOf(column).toLowerCase() === name.toLowerCase());
      if (index < 0) throw dorisFailure(`Unknown column '${name}' in 'table list' in PROJECT clause`);
      return index;
    };
    const equality = new RegExp(`(\\w+) ?= ?(${STRING}|\\d+)(?: AND |$)`, 'giy');
    if (where.replace(equality, '') !== '') throw unknownStatement(doris, statement);
    const tests = [...where.matchAll(equality)].map(([, name, value]) => [
      indexOf(name),
      /^\d/.test(value) ? value : unquote(value),
    ]);
    const kept = rows
      .filter((row) => tests.every(([index, value]) => String(row[index]) === value))
      .slice(0, Number(limit ?? session.variables.sql_select_limit ?? Infinity));
    if (list === '1') return { columns: [['1', 'TINYINT']], rows: kept.map(() => [1]) };
    const picked = list === '*' ? [...columns.keys()] : list.split(/, ?/).map(indexOf);
    return { columns: picked.map((index) => columns[index]), rows: kept.map((row) => picked.map((index) => row[index])) };
  });
}
