import gte from 'semver/functions/gte';
import { statementProbe } from '../../../runtime/capabilities/probe';
import { sql } from '../../../sql/template';
import type { Context } from '../../child';
import { DORIS_ADMIN } from '../../evidence/probes';
import { isTrue, sameWord, textOf } from '../../evidence/records';
import { optional, read } from '../../evidence/sources';
import { configStatement } from '../../lineage/native';
import type { Accounts } from '../get-auth-mapping-status';

const FIRST_OIDC_VERSION = '4.1.2';

export const LDAP_SETTINGS_READABLE = statementProbe(
  'ldap_mapping_status_readable',
  (server) => configStatement(server, 'authentication_type'),
  (server, failure) => (failure === 'denied' ? DORIS_ADMIN(server) : undefined),
);

/** A rule is written `RULE (USING CEL '…' GRANT ROLE a, b)`. Its condition is never shown. */
const GRANTED = /' GRANT ROLE ([^'"()]+)\)(?=; RULE \(|$)/g;

const listIn = (text: unknown) => String(text ?? '').match(/[^\s,[\]]+/g) ?? [];

export const DORIS_ACCOUNTS: Accounts = {
  providers: async (context) => [await ldap(context), await oidc(context)],

  async roles(context, principal) {
    const rows = await read(context, 'SHOW ROLES', sql`SHOW ROLES`);
    const roles = rows.map(({ name, users }) => ({
      name,
      users: listIn(users).map((user) => user.split('@')[0]!.replaceAll("'", '')),
    }));
    return roles
      .filter(({ users }) => principal === undefined || users.includes(principal))
      .map(({ name, users }) => ({ name, assigned_principal_count: users.length }));
  },
};

/** Each key is asked for by name, because the whole listing holds passwords. */
async function ldap(context: Context) {
  const setting = async (key: string) => {
    const rows = await optional(context, read(context, 'SHOW FRONTEND CONFIG', configStatement(context.database.server, key)));
    return rows && textOf(rows[0]?.value);
  };
  const type = await setting('authentication_type');
  const enabled = sameWord(type, 'ldap') || isTrue(await setting('ldap_authentication_enabled'));
  const tls = await setting('ldap_use_ssl');
  return {
    provider: 'ldap',
    status: enabled ? 'configured' : type === undefined ? 'unknown' : 'not_configured',
    tls_enabled: tls ? isTrue(tls) : null,
    default_roles: listIn(await setting('ldap_default_roles')),
    group_mapping_mode: 'group_name_is_role_name',
  };
}

/** A mapping names no user: its rules apply to whoever signs in through its integration. */
async function oidc(context: Context) {
  const offered = gte(context.database.server.version ?? FIRST_OIDC_VERSION, FIRST_OIDC_VERSION);
  const statement = sql`SELECT * FROM information_schema.role_mappings`;
  const rows = offered ? await optional(context, read(context, 'information_schema.role_mappings', statement)) : [];
  const mappings = (rows ?? []).map((row) => ({
    name: row.name,
    integration: textOf(row.integration_name),
    principal: null,
    roles: [...new Set([...String(row.rules).matchAll(GRANTED)].flatMap(([, roles]) => listIn(roles)))],
    enabled: true,
    status: 'configured',
    rule_redacted: true,
  }));
  const status = !rows ? 'unknown' : rows.length > 0 ? 'configured' : 'not_configured';
  return { provider: 'oidc', status, mapping_count: mappings.length, mappings };
}
