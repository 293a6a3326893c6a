import { POSTGRES_FAMILY } from '../../engines/session';
import { statementProbe } from '../../runtime/capabilities/probe';
import { identifier, sql } from '../../sql/template';

/** PostgreSQL's catalog is readable by all unless someone has revoked that. `information_schema` only hides rows. */
function metadataProbe(id: string, postgresTable: string, standardView: string) {
  return statementProbe(
    id,
    ({ engine }) => {
      if (engine === 'redis') return sql`EXISTS sluice`;
      // On Doris the SHOW statements are enough, and information_schema only adds to them.
      if (engine === 'doris') return sql`SHOW DATABASES`;
      const source = POSTGRES_FAMILY.includes(engine) ? ['pg_catalog', postgresTable] : ['information_schema', standardView];
      return sql`SELECT 1 FROM ${identifier(...source)} LIMIT 0`;
    },
    ({ engine, user, dialect }) =>
      POSTGRES_FAMILY.includes(engine)
        ? `GRANT SELECT ON pg_catalog.${postgresTable} TO ${dialect.displayName(user)};`
        : undefined,
  );
}

export const DATABASES_READABLE = metadataProbe('database_metadata_readable', 'pg_database', 'schemata');
export const TABLES_READABLE = metadataProbe('table_metadata_readable', 'pg_description', 'tables');
export const COLUMNS_READABLE = metadataProbe('table_context_sections_readable', 'pg_attribute', 'columns');
export const PARTITIONS_READABLE = metadataProbe('table_partition_statistics_readable', 'pg_inherits', 'partitions');
