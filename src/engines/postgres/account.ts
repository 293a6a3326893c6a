import { sql } from '../../sql/template';
import type { AccountReview, Reader } from '../catalog';
import { RELATIONS, USER_SCHEMA } from './relations';

interface Rights {
  rolsuper: boolean;
  rolcreaterole: boolean;
  rolcreatedb: boolean;
  rolreplication: boolean;
  writable: number;
  roles: string | null;
  schemas: string | null;
}

export async function reviewAccount(reader: Reader, major: number): Promise<AccountReview> {
  const [rights] = await reader.select<Rights>(sql`
    SELECT rolsuper, rolcreaterole, rolcreatedb, rolreplication,
      (SELECT count(*) FROM ${RELATIONS} WHERE ${USER_SCHEMA} AND c.relkind IN ('r', 'p', 'f', 'v')
        AND (has_any_column_privilege(c.oid, 'INSERT, UPDATE') OR has_table_privilege(c.oid, 'DELETE, TRUNCATE'))) AS writable,
      (SELECT string_agg(rolname, ', ') FROM pg_roles
        WHERE rolname ~ '^pg_(.*_server_(files|program)|signal_backend)$' AND pg_has_role(oid, 'MEMBER')) AS roles,
      (SELECT string_agg(quote_ident(n.nspname), ', ') FROM pg_namespace n WHERE ${USER_SCHEMA}) AS schemas
    FROM pg_roles WHERE rolname = current_user`);
  const { rolsuper, rolcreaterole, rolcreatedb, rolreplication, writable, roles, schemas } = rights!;
  const lesser = [
    rolcreaterole && 'can create roles',
    rolcreatedb && 'can create databases',
    rolreplication && 'can replicate the server',
    writable > 0 && `can write to ${writable} table(s)`,
    roles && `is a member of ${roles}`,
  ];
  const { dialect, database = '' } = reader.server;
  return {
    excess: rolsuper ? ['is a superuser'] : lesser.filter((right) => typeof right === 'string'),
    readOnlyAccount: [
      "CREATE ROLE sluice_reader LOGIN PASSWORD '<choose one>';",
      `GRANT CONNECT ON DATABASE ${dialect.displayName(database)} TO sluice_reader;`,
      ...(major >= 14
        ? ['GRANT pg_read_all_data TO sluice_reader;']
        : [
            `GRANT USAGE ON SCHEMA ${schemas ?? 'public'} TO sluice_reader;`,
            `GRANT SELECT ON ALL TABLES IN SCHEMA ${schemas ?? 'public'} TO sluice_reader;`,
          ]),
      'ALTER ROLE sluice_reader SET default_transaction_read_only = on;',
    ],
  };
}
