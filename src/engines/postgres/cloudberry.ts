import { OBJECT_NOT_FOUND, PERMISSION_DENIED } from '../../errors/reasons/calls';
import { hasReason } from '../../errors/sluice-error';
import { sql, type Sql } from '../../sql/template';
import type { Catalog, Reader, Table, TableDetail } from '../catalog';
import { normaliseVersion, type Server } from '../session';

const BANNER = /\((Apache Cloudberry|Cloudberry Database|Greenplum Database) (\d[\d.]*)/;

/** Their own schemas, which hold no user's tables. */
const OWN_SCHEMA = /^gp_toolkit$/;

const STORAGE: Readonly<Record<string, string>> = {
  heap: 'heap',
  h: 'heap',
  ao_row: 'append-optimized, by row',
  a: 'append-optimized, by row',
  ao_column: 'append-optimized, by column',
  c: 'append-optimized, by column',
  x: 'external',
};

interface Layout {
  policy: string | null;
  key: string | null;
  segments: number | null;
  storage: string | null;
  options: string | null;
  partition_key: string | null;
  partitions: number;
}

/** Cloudberry and Greenplum are PostgreSQL with these differences. Any other server is given back as it is. */
export function asCloudberry(server: Server, banner: string): Server {
  const [, product, version] = BANNER.exec(banner) ?? [];
  if (!product) return server;
  const catalog = withDistribution(server.catalog, parseInt(server.version ?? '0'));
  return { ...server, engine: 'cloudberry', product, version: normaliseVersion(version!), baseVersion: server.version, catalog };
}

function withDistribution(catalog: Catalog, major: number): Catalog {
  /** Greenplum 6 keeps partitions as inheriting tables, which only its own catalog tells from the rest. */
  async function listed<Item extends Table>(reader: Reader, tables: Item[]): Promise<Item[]> {
    const parts =
      major < 10 ? await ifReadable<{ id: string }>(reader, sql`SELECT parchildrelid::text AS id FROM pg_partition_rule`) : [];
    const hidden = new Set(parts.map((part) => part.id));
    return tables.filter(
      (table) => !hidden.has(table.id) && (reader.scope.schema !== undefined || !OWN_SCHEMA.test(table.schema!)),
    );
  }
  return {
    ...catalog,
    tables: async (reader, withSizes) => listed(reader, await catalog.tables(reader, withSizes)),
    async describe(reader, table) {
      const details = await catalog.describe(reader, table);
      if (!table) return listed(reader, details);
      const [layout] = table.type === 'view' ? [] : await ifReadable<Layout>(reader, layoutOf(table, major));
      return details.map((detail) => (layout ? withLayout(detail, layout) : detail));
    },
  };
}

async function ifReadable<Row>(reader: Reader, statement: Sql): Promise<Row[]> {
  return reader
    .select<Row>(statement)
    .catch((error) => (hasReason(error, OBJECT_NOT_FOUND, PERMISSION_DENIED) ? [] : Promise.reject(error)));
}

function layoutOf(table: Table, major: number): Sql {
  const names = (numbers: Sql) => sql`
    (SELECT string_agg(quote_ident(a.attname), ', ' ORDER BY u.place)
     FROM unnest(${numbers}::int2[]) WITH ORDINALITY u(number, place)
     JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = u.number)`;
  const older = sql`c.relstorage::text AS storage,
    (SELECT CASE k.parkind WHEN 'r' THEN 'RANGE' WHEN 'l' THEN 'LIST' ELSE 'HASH' END || ' (' || ${names(sql`k.paratts`)} || ')'
     FROM pg_partition k WHERE k.parrelid = c.oid AND k.parlevel = 0 AND NOT k.paristemplate) AS partition_key`;
  return sql`
    SELECT p.policytype::text AS policy, p.numsegments AS segments, ${names(sql`p.distkey`)} AS key,
      array_to_string(c.reloptions, ', ') AS options, (SELECT count(*) FROM pg_inherits WHERE inhparent = c.oid) AS partitions,
      ${major >= 12 ? sql`(SELECT amname::text FROM pg_am WHERE oid = c.relam) AS storage, NULL AS partition_key` : older}
    FROM pg_class c LEFT JOIN gp_distribution_policy p ON p.localoid = c.oid WHERE c.oid = ${table.id}::oid`;
}

function withLayout(
  detail: TableDetail,
  { policy, key, segments, storage, options, partitions, ...layout }: Layout,
): TableDetail {
  const partition_key = layout.partition_key ?? detail.properties.partition_key;
  const properties = {
    distributed_by: policy === null ? 'COORDINATOR ONLY' : policy === 'r' ? 'REPLICATED' : key ? `HASH(${key})` : 'RANDOM',
    ...(segments !== null && { segments: String(segments) }),
    ...(storage && { storage: STORAGE[storage] ?? storage }),
    ...(options && { storage_options: options }),
    ...(partition_key && { partition_key, partitions: String(partitions) }),
  };
  return { ...detail, properties: { ...detail.properties, ...properties } };
}
