import * as z from 'zod';
import { name } from '../arguments';
import type { Context } from '../child';
import { defineOperation, ON_DORIS, ON_MYSQL, ON_POSTGRES, ON_REDIS } from '../evidence/operation';
import { fields, type Fields } from '../evidence/records';
import { optional, warn } from '../evidence/sources';
import { DORIS_ACCOUNTS, LDAP_SETTINGS_READABLE } from './accounts/doris';
import { ACCOUNTS_READABLE, MYSQL_ACCOUNTS } from './accounts/mysql';
import { POSTGRES_ACCOUNTS } from './accounts/postgres';
import { ACL_USERS_ALLOWED, REDIS_ACCOUNTS } from './accounts/redis';

const MOST_ROLES = 500;

const input = z.strictObject({
  principal: name.optional(),
  provider: z.enum(['ldap', 'oidc']).optional(),
  include_roles: z.boolean().optional().describe('Default true, except on Doris'),
});

/** How an engine's users sign in, and what they then are. */
export interface Accounts {
  providers(context: Context, principal: string | undefined): Promise<Fields[]>;
  roles(context: Context, principal: string | undefined): Promise<Fields[]>;
}

export const getAuthMappingStatus = defineOperation({
  name: 'get_auth_mapping_status',
  title: 'Sign-in and roles',
  description: 'LDAP and OIDC sign-in, and roles. Never a secret or a rule.',
  input,
  output: z.looseObject({ providers: z.array(fields), roles: z.array(fields).nullable() }),
  variants: [
    { ...ON_POSTGRES, name: 'roles_and_host_rules', run: status(POSTGRES_ACCOUNTS) },
    { ...ON_MYSQL, name: 'accounts_and_plugins', probes: [ACCOUNTS_READABLE], run: status(MYSQL_ACCOUNTS) },
    { ...ON_DORIS, name: 'ldap_mapping', probes: [LDAP_SETTINGS_READABLE], run: status(DORIS_ACCOUNTS) },
    { ...ON_REDIS, name: 'acl_users', probes: [ACL_USERS_ALLOWED], run: status(REDIS_ACCOUNTS) },
  ],
});

function status(accounts: Accounts) {
  return async ({ principal, provider, include_roles }: z.output<typeof input>, context: Context) => {
    const providers = await accounts.providers(context, principal);
    const wanted = include_roles ?? context.database.server.engine !== 'doris';
    const roles = wanted ? await optional(context, accounts.roles(context, principal)) : undefined;
    if (roles && roles.length > MOST_ROLES) warn(context, `Only the first ${MOST_ROLES} roles are given. Pass principal.`);
    return {
      providers: providers.filter((found) => found.provider === (provider ?? found.provider)),
      principal_filter: principal ?? null,
      roles: roles?.slice(0, MOST_ROLES) ?? null,
      secrets_exposed: false,
      mapping_rules_exposed: false,
    };
  };
}
