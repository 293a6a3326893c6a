import * as z from 'zod';
import { READABLE, RELATIONS } from '../../engines/postgres/relations';
import { identifier, sql } from '../../sql/template';
import { database, name } from '../arguments';
import type { Context } from '../child';
import { defineOperation, ON_DORIS, ON_POSTGRES } from '../evidence/operation';
import { fields, isTrue, pick, type Row } from '../evidence/records';
import { optional, read, readOptional } from '../evidence/sources';
import { isOpen } from '../evidence/subjects';
import { CATALOGS_READABLE, chooseCatalog, externalCatalog } from './doris-catalogs';

const MOST_OBJECTS = 50;
const MOST_DATABASES = 20;
const MOST_KEYS = 100;
const SENSITIVE = /passw|secret|token|credential|keytab|(access|private|account|api)[._-]?key|jdbc_url|endpoint|uri/i;

const DELTA = ['predicate_pushdown', 'partition_pruning', 'time_travel'];
const ICEBERG = [...DELTA, 'snapshots', 'system_tables'];
const CAPABILITIES = new Map([
  ...['jdbc', 'es', 'postgres_fdw'].map((type): [string, string[]] => [type, ['predicate_pushdown']]),
  ['hms', ['predicate_pushdown', 'partition_pruning']],
  ['delta', DELTA],
  ['hudi', [...DELTA, 'incremental_read']],
  ['iceberg', ICEBERG],
  ['paimon', [...ICEBERG, 'incremental_read']],
]);

const input = z.strictObject({
  catalog: name.describe('Doris catalog, or PostgreSQL foreign server'),
  database,
  include_objects: z.boolean().optional(),
  object_limit: z.int().min(1).max(MOST_OBJECTS).optional(),
});

type Arguments = z.output<typeof input>;

export const inspectExternalCatalog = defineOperation({
  name: 'inspect_external_catalog',
  title: 'External catalog',
  description: "An external catalog's type, property names and tables. Never a property's value.",
  input,
  output: z.looseObject({ catalog: z.string(), reported_type: z.string(), configuration: fields.nullable() }),
  variants: [
    { ...ON_POSTGRES, name: 'foreign_server_metadata', run: foreignServer },
    { ...ON_DORIS, name: 'external_catalog_metadata', probes: [CATALOGS_READABLE], run: dorisCatalog },
  ],
});

function describe(catalog: string, type: string, keys: string[] | undefined) {
  const plain = keys?.filter((key) => !SENSITIVE.test(key)).sort() ?? [];
  const has = (pattern: RegExp) => keys?.some((key) => pattern.test(key));
  return {
    catalog,
    scope: 'external',
    reported_type: type,
    visibility: 'visible',
    declared_capabilities: ['metadata_discovery', ...(CAPABILITIES.get(type) ?? [])],
    capability_evidence_quality: 'inferred_from_type',
    configuration: keys
      ? {
          property_count: keys.length,
          property_keys: plain.slice(0, MOST_KEYS),
          property_keys_truncated: plain.length > MOST_KEYS,
          sensitive_property_count: keys.length - plain.length,
          property_values_returned: false,
          metadata_cache_configured: has(/cache/i),
          refresh_interval_configured: has(/refresh/i),
          warehouse_configured: has(/warehouse/i),
        }
      : null,
  };
}

async function foreignServer({ catalog, database, include_objects, object_limit = MOST_OBJECTS }: Arguments, context: Context) {
  const servers = sql`
    SELECT s.oid::text AS id, s.srvname AS name, w.fdwname AS wrapper, pg_get_userbyid(s.srvowner) AS owner,
      (SELECT coalesce(json_agg(option_name), '[]') FROM pg_options_to_table(s.srvoptions)) AS keys,
      (SELECT count(*) FROM pg_user_mappings WHERE srvid = s.oid) AS user_mapping_count,
      (SELECT count(*) FROM pg_foreign_table WHERE ftserver = s.oid) AS foreign_table_count
    FROM pg_foreign_server s JOIN pg_foreign_data_wrapper w ON w.oid = s.srvfdw ORDER BY 2`;
  const server = chooseCatalog(await read(context, 'pg_foreign_server', servers, { database }), catalog, 'name');
  const tables = sql`
    SELECT current_database() AS database, n.nspname AS schema, c.relname AS name, 'foreign_table' AS type
    FROM ${RELATIONS} JOIN pg_foreign_table f ON f.ftrelid = c.oid
    WHERE f.ftserver = ${String(server.id)}::oid AND ${READABLE} ORDER BY 2, 3 LIMIT ${object_limit + 1}`;
  const relations = include_objects
    ? await optional(context, read(context, 'pg_foreign_table', tables, { database }))
    : undefined;
  return {
    ...describe(catalog, String(server.wrapper), JSON.parse(String(server.keys)) as string[]),
    ...pick(server, 'owner user_mapping_count foreign_table_count'),
    object_sample: relations ? { relations: relations.slice(0, object_limit), truncated: relations.length > object_limit } : null,
  };
}

async function dorisCatalog({ catalog, database, include_objects, object_limit = MOST_OBJECTS }: Arguments, context: Context) {
  const row = await externalCatalog(context, catalog);
  const properties = await optional(context, read(context, 'SHOW CATALOG', sql`SHOW CATALOG ${identifier(catalog)}`));
  const keys = properties?.map(({ key }) => String(key));
  return {
    ...describe(catalog, String(row.type).toLowerCase(), keys),
    is_current: isTrue(row.is_current),
    ...pick(row, 'created_at:create_time last_updated_at:last_update_time'),
    object_sample: (include_objects && (await optional(context, dorisObjects(context, catalog, database, object_limit)))) || null,
  };
}

async function dorisObjects(context: Context, catalog: string, only: string | undefined, limit: number) {
  const firstCell = (row: Row) => String(Object.values(row)[0]);
  const listed = await read(context, 'SHOW DATABASES', sql`SHOW DATABASES FROM ${identifier(catalog)}`);
  const names = listed
    .map(firstCell)
    .filter((name) => isOpen(context, name, catalog))
    .filter((name) => (only ? name === only : !['information_schema', 'mysql'].includes(name)));
  const databases = names.sort().slice(0, MOST_DATABASES);
  const relations = [];
  for (const database of databases) {
    if (relations.length > limit) break;
    const tables = await readOptional(context, 'SHOW FULL TABLES', sql`SHOW FULL TABLES FROM ${identifier(catalog, database)}`);
    for (const row of tables)
      relations.push({ database, name: firstCell(row), type: /view/i.test(`${row.table_type}`) ? 'view' : 'table' });
  }
  return {
    databases: databases.map((name) => ({ name })),
    relations: relations.slice(0, limit),
    truncated: relations.length > limit || names.length > databases.length,
  };
}
