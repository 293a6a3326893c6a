import type { PlanEngine, PlanNode, Relation } from '../model';
import { isPostgres, quote, unquote } from '../names';
import { remark, tableName, type Subject, type TableFacts } from './finding';
import { comparisonsIn, type Comparison } from './predicates';

const TEXT_TYPE = /char|text|string|enum/i;
const NUMBER = /^\(?-?\d+(\.\d+)?\)?$/;
/** Functions whose result depends on their arguments alone, as an index needs. */
const IMMUTABLE = /^(lower|upper|lcase|ucase|abs|mod|btrim|trim|substr|substring|left|right|md5|length|coalesce|round|floor)$/i;

/** The comparisons of a scan, with the casts that cost nothing taken off and those that the plan hides put on. */
export function comparisonsOf({ relation }: PlanNode, condition: string | undefined, subject: Subject): Comparison[] {
  const { engine } = subject.plan;
  return comparisonsIn(condition, [relation!.alias ?? relation!.name]).flatMap((comparison) => {
    const { column, wrapper, value } = comparison;
    const facts = subject.factsOf(relation!);
    const type = typeOf(column, facts);
    if ((facts && !type) || column.startsWith('__DORIS')) return [];
    // PostgreSQL prints every varchar as cast to text. With the type unknown, only a number in quotes gives a real cast away.
    const relabelled = /^\(("[^"]+"|[^()]+)\)::(text|bpchar)$/.test(wrapper ?? '') && !/^\([^"]* /.test(wrapper!);
    if (relabelled && (type ? TEXT_TYPE.test(type) : !/^'\d+'/.test(value))) return { ...comparison, wrapper: undefined };
    const converted = !isPostgres(engine) && !wrapper && TEXT_TYPE.test(type ?? '') && NUMBER.test(value);
    return converted ? { ...comparison, wrapper: `cast(${quote(column, engine)} as double)` } : comparison;
  });
}

const typeOf = (column: string, facts?: TableFacts) =>
  facts?.columns.find(({ name }) => name.toLowerCase() === column.toLowerCase())?.type;

export function indexLedBy(columns: readonly string[], facts?: TableFacts): string | undefined {
  const leads = (keys: readonly string[]) =>
    columns.every((column) => keys.slice(0, columns.length).map(unquote).includes(column));
  return facts?.indexes.find((index) => !index.where && leads(index.columns))?.name;
}

/** Equalities first, then one range: the order in which a B-tree can use them. */
export function indexFor(comparisons: readonly Comparison[], relation: Relation, subject: Subject): string | undefined {
  const { engine } = subject.plan;
  const facts = subject.factsOf(relation);
  const plain = comparisons.filter(({ wrapper }) => !wrapper);
  const keys = [
    ...plain.filter(({ kind }) => kind === 'equal').slice(0, 3),
    ...plain.filter(({ kind }) => /range|prefix/.test(kind)).slice(0, 1),
  ];
  const columns = [...new Set(keys.map(({ column }) => column))].slice(0, engine === 'doris' ? 1 : undefined);
  if (columns.length === 0) {
    const searched = plain[0]?.column;
    if (!searched || !isPostgres(engine)) return undefined;
    const key = `${quote(searched, engine)} gin_trgm_ops`;
    return `CREATE INDEX ON ${tableName(relation, subject)} USING gin (${key});${remark('needs pg_trgm')}`;
  }
  const existing = indexLedBy(columns, facts);
  if (existing) return analyzeFor(relation, [], subject) + remark(`the index ${existing} fits, but the planner passed it over`);
  const spelt = columns.map((column) => {
    const prefix = isPostgres(engine) && keys.some((key) => key.column === column && key.kind === 'prefix');
    const long = /^(mysql|mariadb)$/.test(engine) && /text|blob/i.test(typeOf(column, facts) ?? '');
    return quote(column, engine) + (prefix ? ' text_pattern_ops' : long ? '(64)' : '');
  });
  return createIndex(relation, columns, spelt.join(', '), subject);
}

export function fixForWrapped({ column, wrapper = '', value, kind }: Comparison, relation: Relation, subject: Subject): string {
  const { engine } = subject.plan;
  const facts = subject.factsOf(relation);
  const name = quote(column, engine);
  const calls = [...wrapper.matchAll(/(\w+)\(/g)].map(([, call]) => call!);
  const dated = /date|time|year|month|extract/i.test(
    [...calls, ...(wrapper.match(/::\w+/g) ?? []), typeOf(column, facts)].join(),
  );
  const indexable =
    !dated && kind !== 'contains' && calls.every((call) => IMMUTABLE.test(call)) && /^(postgres|cloudberry|mysql)$/.test(engine);
  if (indexable) {
    const key = `(${wrapper})${kind === 'prefix' && isPostgres(engine) ? ' text_pattern_ops' : ''}`;
    return createIndex(relation, [column, 'expr'], key, subject) + remark(`or compare ${name} itself`);
  }
  const advice = dated
    ? `Compare ${name} itself with a range: ${name} >= start AND ${name} < end.`
    : /^cast\(/i.test(wrapper)
      ? `Compare ${name} with a value of its own type${NUMBER.test(value) ? `: ${name} = '${value}'` : ''}.`
      : `Compare ${name} itself, and move the computation to the other side.`;
  return indexLedBy([column], facts) ? advice : `${advice} If it has no index: ${createIndex(relation, [column], name, subject)}`;
}

function createIndex(relation: Relation, words: readonly string[], keys: string, subject: Subject): string {
  const { engine } = subject.plan;
  const table = tableName(relation, subject);
  const name = quote(['idx', relation.name, ...words].join('_').slice(0, 60), engine);
  if (isPostgres(engine)) return `CREATE INDEX ON ${table} (${keys});`;
  if (engine === 'doris') return `CREATE INDEX ${name} ON ${table} (${keys}) USING INVERTED; BUILD INDEX ${name} ON ${table};`;
  return `CREATE INDEX ${name} ON ${table} (${keys});${aliasRemark(relation, subject)}`;
}

function aliasRemark(relation: Relation, { factsOf }: Subject): string {
  return relation.mayBeAlias && !factsOf(relation) ? remark(`if ${relation.name} is an alias, name its table`) : '';
}

export function analyzeFor(relation: Relation, columns: readonly string[], subject: Subject): string {
  const table = tableName(relation, subject);
  const list = [...new Set(columns)].map((column) => quote(column, subject.plan.engine)).join(', ');
  const statements: Record<PlanEngine, string> = {
    postgres: `ANALYZE ${table};`,
    cloudberry: `ANALYZE ${table};`,
    mysql: `ANALYZE TABLE ${table};${list && ` ANALYZE TABLE ${table} UPDATE HISTOGRAM ON ${list};`}`,
    mariadb: `ANALYZE TABLE ${table} PERSISTENT FOR ALL;`,
    doris: `ANALYZE TABLE ${table};`,
  };
  return statements[subject.plan.engine];
}
