import { sql } from '../../sql/template';
import { onlyInternalCatalog, splitQualified, type Catalog, type Reader, type Size } from '../catalog';
import { mapInSlices } from '../slices';
import { reviewAccount } from './account';
import { describeTables, storageOf, type StorageRow } from './describe';
import {
  listed,
  READABLE,
  RELATION_FIELDS,
  RELATIONS,
  SIZE_ESTIMATES,
  toTable,
  USER_SCHEMA,
  type RelationRow,
} from './relations';
import { schemaVersion } from './schema-version';

/** `major` is the version of the PostgreSQL underneath, which decides what its catalog has. */
export function postgresCatalog(major: number): Catalog {
  return {
    catalogs: onlyInternalCatalog,

    async databases(reader) {
      const rows = await reader.select<{ name: string }>(sql`
        SELECT datname AS name FROM pg_database
        WHERE datname = current_database() OR datallowconn AND NOT datistemplate AND has_database_privilege(oid, 'CONNECT')`);
      return rows.map((row) => row.name);
    },

    async schemas(reader) {
      const rows = await reader.select<{ name: string }>(sql`
        SELECT n.nspname AS name FROM pg_namespace n WHERE ${USER_SCHEMA} AND has_schema_privilege(n.oid, 'USAGE')`);
      return rows.map((row) => row.name);
    },

    // The search path ignores a schema that does not exist, and the statement would read another schema's table instead.
    enterSchema: (name) => sql`
      SELECT set_config('search_path', quote_ident(${name}) || ', ' || current_setting('search_path'), true),
        has_schema_privilege(${name}::text, 'USAGE')`,

    async tables(reader) {
      const rows = await reader.select<RelationRow & Size>(sql`
        SELECT ${RELATION_FIELDS}, ${SIZE_ESTIMATES} FROM ${RELATIONS} WHERE ${listed(reader, major)}`);
      return mapInSlices(rows, (row) => toTable(reader, row));
    },

    candidates,
    describe: (reader, table) => describeTables(reader, major, table),
    partitions: async (reader, table) => (await reader.select<StorageRow>(storageOf(table))).filter((part) => part.depth > 0),
    schemaVersion: (reader, previous) => schemaVersion(reader, major, previous),
    reviewAccount: (reader) => reviewAccount(reader, major),
  };
}

/** The text as a whole name comes first, then as `schema.name`, then in lower case; the search path breaks ties. */
async function candidates(reader: Reader, text: string) {
  const { schema } = reader.scope;
  const { owner = schema, name } = splitQualified(text) ?? { name: text };
  const readings = [
    { owner: schema, name: text },
    { owner, name },
    { owner: owner?.toLowerCase(), name: name.toLowerCase() },
  ];
  const rows = await reader.select<RelationRow>(sql`
    SELECT ${RELATION_FIELDS} FROM ${RELATIONS}
    WHERE c.relname IN (${text}::name, ${name}::name, ${name.toLowerCase()}::name) AND ${READABLE}`);
  return rows.flatMap((row) => {
    const reading = readings.findIndex((tried) => tried.name === row.name && (tried.owner ?? row.schema) === row.schema);
    return reading < 0 ? [] : { ...toTable(reader, row), rank: reading * 2 + (row.visible ? 0 : 1) };
  });
}
