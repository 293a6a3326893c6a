import { foldedName, isSymbol, isWord, type Token } from '../mysql/tokens';
import { functionRefusal, refusal } from '../refusal';
import { words } from '../words';

/** They read metadata or make rows, and reach nothing but a catalog that an administrator set up. */
const HARMLESS = words(`
  numbers backends frontends frontends_disks catalogs mv_infos jobs tasks partitions partition_values iceberg_meta hudi_meta
  paimon_meta active_queries workload_groups unnest lateral
`);

/** No scalar function has one of these names, so they are refused wherever they are called. */
const REACHING_OUT = words('s3 hdfs local file http query parquet_meta http_stream group_commit cdc_stream');

/** All reserved, so none can be an alias that hides the rest of a FROM clause. */
const AFTER_RELATIONS = words('select with values where group having order limit union intersect except');

interface Level {
  selects?: boolean;
  inFrom?: boolean;
  /** The next name is that of a relation. */
  expecting?: boolean;
}

export function judgeTableFunctions(text: string, tokens: readonly Token[], allowFunctions: readonly string[] = []): void {
  const called = relationCalls(tokens);
  tokens.forEach((token, at) => {
    const name = isSymbol(tokens[at + 1], '(') ? foldedName(token) : undefined;
    if (name === undefined) return;
    if (REACHING_OUT.has(name) && (called.has(at) || isSymbol(tokens[at + 3], '='))) {
      throw refusal(text, token.start, `the table function ${name}() reaches outside the database`, 'Query a catalog instead.');
    }
    if (called.has(at) && !HARMLESS.has(name) && !allowFunctions.some((allowed) => allowed.toLowerCase() === name)) {
      throw functionRefusal(text, token.start, name, 'is not a table function known to stay inside the database');
    }
  });
  const listing = tokens.findLast((token, at) => called.has(at) && foldedName(token) === 'catalogs');
  if (listing) judgeCatalogListing(text, tokens, listing);
}

/** The indexes of the names that are called where a relation belongs. */
function relationCalls(tokens: readonly Token[]): Set<number> {
  const calls = new Set<number>();
  const outer: Level[] = [];
  let level: Level = {};
  tokens.forEach((token, at) => {
    const { expecting } = level;
    level.expecting = false;
    if (token.type === 'symbol') {
      if ('([{'.includes(token.value)) {
        // Square brackets after JOIN hold a hint, and the relation is still to come.
        outer.push({ ...level, expecting: expecting && token.value === '[' });
        level = expecting && token.value === '(' ? { inFrom: true, expecting } : {};
      } else if (')]}'.includes(token.value)) level = outer.pop() ?? {};
      else level.expecting = token.value === ',' ? level.inFrom : expecting && token.value === '.';
    } else if (token.type === 'word' && AFTER_RELATIONS.has(token.value)) {
      level = { selects: level.selects || token.value === 'select' };
    } else if (opensRelation(tokens, at, level)) {
      level.inFrom = level.expecting = true;
    } else if (expecting) {
      if (isSymbol(tokens[at + 1], '(')) calls.add(at);
      level.expecting = isSymbol(tokens[at + 1], '.') || (isWord(token, 'lateral') && !calls.has(at));
    }
  });
  return calls;
}

function opensRelation(tokens: readonly Token[], at: number, level: Level): boolean {
  // FROM also stands in EXTRACT, TRIM and SUBSTRING, which hold no SELECT, and in IS DISTINCT FROM.
  if (isWord(tokens[at], 'from')) return level.selects === true && !isWord(tokens[at - 1], 'distinct');
  return isWord(tokens[at], 'join') || (at === 0 && isWord(tokens[at], 'function'));
}

/** A property's value is cleaned on its way out, which works only while it arrives unchanged and beside its name. */
function judgeCatalogListing(text: string, tokens: readonly Token[], call: Token): void {
  const isValue = (token: Token) => foldedName(token) === 'value';
  const isStar = (token: Token, at: number) => isSymbol(token, '*') && !isSymbol(tokens[at - 1], '(');
  // `catalogs() AS c (a, b, …)` would give it another name.
  const renames = (token: Token, at: number) =>
    foldedName(token) === 'catalogs' &&
    isSymbol(tokens[at + (isWord(tokens[at + 3], 'as') ? 5 : 4)], '(') &&
    !isWord(tokens[at + 3], 'where');
  if (!tokens.some(isValue) && !tokens.some(isStar) && !tokens.some(renames)) return;
  const from = tokens.findIndex((token) => isWord(token, 'from'));
  const [list, rest] = [tokens.slice(1, from), tokens.slice(from + 1)];
  const plain =
    list.every((token, at) => (at % 2 ? isSymbol(token, ',') : isSymbol(token, '*') || foldedName(token) !== undefined)) &&
    list.some((token) => isSymbol(token, '*') || foldedName(token) === 'property') &&
    rest[0] === call &&
    (rest[3] === undefined || isWord(rest[3], 'where', 'order', 'limit')) &&
    !rest.some((token) => isValue(token) || isWord(token, 'select'));
  if (plain) return;
  const hint = 'Select Property and Value as they are, from catalogs() alone, and filter on other columns.';
  throw refusal(text, call.start, 'the Value of catalogs() can hold a password', hint);
}
