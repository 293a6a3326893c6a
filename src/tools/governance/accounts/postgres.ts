import { sql } from '../../../sql/template';
import { parsed } from '../../evidence/records';
import { optional, read } from '../../evidence/sources';
import type { Accounts } from '../get-auth-mapping-status';
import { providersBy } from './providers';

export const POSTGRES_ACCOUNTS: Accounts = {
  /** A rule's options can hold a bind password, so only its method is read. */
  async providers(context) {
    const rules = await optional(
      context,
      read(context, 'pg_hba_file_rules', sql`SELECT DISTINCT auth_method FROM pg_hba_file_rules`),
    );
    return providersBy(rules?.map((rule) => rule.auth_method));
  },

  async roles(context, principal) {
    const held = sql`WITH RECURSIVE held(id) AS (SELECT oid FROM pg_roles WHERE rolname = ${principal ?? ''}
      UNION SELECT roleid FROM held JOIN pg_auth_members ON member = id) SELECT id FROM held`;
    const statement = sql`
      SELECT rolname AS name, rolcanlogin AS can_login, rolsuper AS superuser,
        (SELECT count(DISTINCT member) FROM pg_auth_members WHERE roleid = r.oid) AS assigned_principal_count,
        (SELECT json_agg(DISTINCT pg_get_userbyid(roleid)) FROM pg_auth_members WHERE member = r.oid) AS member_of
      FROM pg_roles r WHERE ${principal === undefined ? sql`rolname !~ '^pg_'` : sql`oid IN (${held})`} ORDER BY 1`;
    return (await read(context, 'pg_roles', statement)).map((row) => ({ ...row, member_of: parsed(row.member_of) ?? [] }));
  },
};
