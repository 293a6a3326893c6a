import type { TableColumn } from '../../../engines/catalog';
import { ROW_KEY_REQUIRED } from '../../../errors/reasons/search';
import { SluiceError } from '../../../errors/sluice-error';
import { explained } from '../../../sql/explain';
import { identifier, sql, type Sql } from '../../../sql/template';
import { fullName } from '../../evidence/subjects';
import { PGVECTOR_TYPE } from '../columns';
import type { Nearness, VectorEngine, VectorQuery } from '../engine';
import { badArgument, named, type Target } from '../target';
import { asSpelled } from './postgres-text';

interface Setting {
  name: string;
  setting: string;
  min_val: string | null;
  max_val: string | null;
}

const OPERATORS = { l2: '<->', cosine: '<=>', inner_product: '<#>', l1: '<+>' };
/** An index on a cast of the column, as is usual above 2,000 dimensions. */
const CAST = /^\(?(?:"(?:[^"]|"")+"|[^\s:()]+)::((?:[^:()]+\.)?(?:vector|halfvec|sparsevec)\(\d+\))\)?$/;

export const pgvector: VectorEngine = {
  async prepare(target, column) {
    // The settings exist only once a session has loaded the extension.
    const [, known] = await target.context.database
      .reader(target.scope)
      .selectAll<[unknown, Setting]>(
        sql`SELECT '[1]'::${asSpelled(`${schemaOf(column)}vector`)}`,
        sql`SELECT name, setting, min_val, max_val FROM pg_settings WHERE name ~ '^(hnsw|ivfflat)[.]'`,
      );
    return (query) => {
      const settings = settingsFor(query, known);
      return { ...measures(query), settings, tuning: tuningFor(target, settings) };
    };
  },

  async usesIndex({ context }, request) {
    const { rows } = await context.database.derived(request, (statement) => explained(statement, 'EXPLAIN'));
    return rows.some(([line]) => /^\s+Order By: .*<[-=#+]>/.test(String(line)));
  },

  ladder(index) {
    if (index?.type !== 'ivfflat') return { ef_search: [10, 40, 100, 200, 400] };
    const lists = Number(index.properties.lists ?? 100);
    return { probes: [...new Set([0, 0.25, 0.5, 0.75, 1].map((power) => Math.ceil(lists ** power)))] };
  },

  async rowKey(target) {
    const { table, server, context, primaryKey } = target;
    if (table.type === 'view' || table.rawType === 'FOREIGN TABLE') {
      const message = `${table.sqlName} is a ${table.rawType.toLowerCase()}, so its rows have no key to fuse two rankings by.`;
      throw new SluiceError(ROW_KEY_REQUIRED, message, { hint: 'Search the table beneath it, or run the two searches apart.' });
    }
    // A primary key does not hold across tables that inherit, and a ctid holds only within one file on one segment.
    const heirs = await context.database
      .reader(target.scope)
      .select(sql`SELECT 1 FROM pg_class WHERE oid = ${table.id}::oid AND relkind = 'r' AND relhassubclass`);
    if (primaryKey.length > 0 && heirs.length === 0) return named(primaryKey);
    return [...(server.engine === 'cloudberry' ? [sql`gp_segment_id`] : []), sql`tableoid`, sql`ctid`];
  },

  dimensionOf: (column) =>
    column.type.includes('sparsevec')
      ? sql`split_part(${identifier(column.name)}::text, '/', 2)::int`
      : sql`${asSpelled(schemaOf(column))}vector_dims(${identifier(column.name)})`,
  digest: (algorithm, text) =>
    algorithm === 'md5' ? sql`md5(${text})` : sql`encode(sha256(convert_to(${text}, 'UTF8')), 'hex')`,
  random: sql`random()`,
};

function schemaOf({ type }: TableColumn): string {
  return PGVECTOR_TYPE.exec(type)?.[1]?.concat('.') ?? '';
}

function measures({ column, vector, metric, index }: VectorQuery): Pick<Nearness, 'value' | 'order' | 'exact'> {
  const schema = schemaOf(column);
  const operator = asSpelled(schema ? `OPERATOR(${schema}${OPERATORS[metric]})` : OPERATORS[metric]);
  const distance = (left: Sql, type: string) => {
    const base = PGVECTOR_TYPE.exec(type)![2]!;
    return sql`${left} ${operator} ${textOf(vector, base === 'sparsevec')}::${asSpelled(schema + base)}`;
  };
  const own = distance(identifier(column.name), column.type);
  const cast = index?.where ? undefined : CAST.exec(index?.expression ?? '')?.[1];
  const indexed = cast ? distance(sql`${identifier(column.name)}::${asSpelled(cast)}`, cast) : own;
  // Indexes sort upwards only, so the operator gives the inner product negated.
  const value = metric === 'inner_product' ? sql`0 - (${own})` : own;
  return {
    value,
    order: indexed === value ? undefined : indexed,
    exact: { value: metric === 'inner_product' ? value : sql`(${own}) + 0` },
  };
}

function textOf(vector: VectorQuery['vector'], sparse: boolean): string {
  if (typeof vector === 'string') return vector;
  if (!sparse) return `[${vector.join()}]`;
  return `{${vector.flatMap((value, place) => (value === 0 ? [] : `${place + 1}:${value}`)).join()}}/${vector.length}`;
}

function settingsFor({ ef_search, probes, limit, index, forceIndex }: VectorQuery, known: readonly Setting[]) {
  const settings: Record<string, string | number> = {};
  const find = (name: string) => known.find((setting) => setting.name === name);
  const set = (name: string, value: number | undefined) => {
    if (value === undefined) return;
    const { min_val = 1, max_val = value } = find(name) ?? {};
    if (value < Number(min_val) || value > Number(max_val)) {
      throw badArgument(`${name.split('.')[1]} must be from ${min_val} to ${max_val} on this server.`);
    }
    settings[name] = value;
  };
  const width = find('hnsw.ef_search');
  const hnsw = index?.type !== 'ivfflat';
  const tooNarrow = hnsw && width && Number(width.setting) < limit;
  set('hnsw.ef_search', ef_search ?? (tooNarrow ? Math.min(limit, Number(width.max_val)) : undefined));
  set('ivfflat.probes', probes);
  // IVFFlat can iterate only out of order, so a short answer from it is left to the exact search.
  if (hnsw && find('hnsw.iterative_scan')) settings['hnsw.iterative_scan'] = 'strict_order';
  if ((find('ivfflat.iterative_scan')?.setting ?? 'off') !== 'off') settings['ivfflat.iterative_scan'] = 'off';
  if (forceIndex) Object.assign(settings, { enable_seqscan: 'off', enable_sort: 'off' });
  return settings;
}

function tuningFor({ context, server, table }: Target, settings: Nearness['settings']): Nearness['tuning'] {
  const assignments = Object.entries(settings).map(([name, value]) => asSpelled(`${name} = ${value}`));
  if (server.engine !== 'cloudberry') return { before: assignments.map((each) => sql`SET LOCAL ${each}`), after: [] };
  if (assignments.length === 0) return undefined;
  // SET LOCAL stays on the coordinator, and SET reaches only the executors that a distributed statement has already started.
  // A view can do any amount of work for its first row.
  const distributed = table.type === 'view' ? sql`gp_dist_random('gp_id')` : fullName(context, table);
  return {
    before: [sql`SELECT 1 FROM ${distributed} LIMIT 1`, ...assignments.map((each) => sql`SET ${each}`)],
    after: Object.keys(settings).map((name) => sql`RESET ${asSpelled(name)}`),
  };
}
