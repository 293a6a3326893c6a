import { isMysqlBefore } from '../../../engines/mysql/versions';
import { sql } from '../../../sql/template';
import type { Context } from '../../child';
import { grant, holds, rightProbe, wanted } from '../../evidence/probes';
import { read, readOptional } from '../../evidence/sources';
import type { Accounts } from '../get-auth-mapping-status';
import { providersBy } from './providers';

const ACCOUNTS = sql`SELECT user, host, plugin FROM mysql.user ORDER BY 1, 2`;

// The grant leaves out the column of password hashes.
const ACCOUNTS_LISTED = rightProbe('accounts_readable', sql`${ACCOUNTS} LIMIT 1`, (server) => {
  const roles = server.engine === 'mariadb' ? 'mysql.roles_mapping' : 'mysql.role_edges';
  const accounts = grant('SELECT (User, Host, plugin) ON mysql.user')(server);
  return isMysqlBefore(server, '8.0.0') ? accounts : `${accounts} ${grant(`SELECT ON ${roles}`)(server)}`;
});

export const ACCOUNTS_READABLE = wanted(ACCOUNTS_LISTED, 'Only this account and its own roles are seen.');

export const MYSQL_ACCOUNTS: Accounts = {
  async providers(context) {
    const accounts = (await holds(context, ACCOUNTS_LISTED)) ? await read(context, 'mysql.user', ACCOUNTS) : undefined;
    return providersBy(accounts?.map((account) => account.plugin));
  },

  async roles(context, principal) {
    const listed = await holds(context, ACCOUNTS_LISTED);
    const own = sql`SELECT SUBSTRING_INDEX(CURRENT_USER(), '@', 1) AS user, SUBSTRING_INDEX(CURRENT_USER(), '@', -1) AS host`;
    const accounts = await read(context, listed ? 'mysql.user' : 'CURRENT_USER()', listed ? ACCOUNTS : own);
    const edges = await roleEdges(context, listed);
    const roles = accounts.map(({ user, host, plugin }) => ({
      name: user,
      host,
      sign_in: plugin ?? null,
      assigned_principal_count: edges.filter((edge) => edge.role === user).length,
      member_of: edges.filter((edge) => edge.user === user && edge.host === host).map((edge) => edge.role),
    }));
    if (principal === undefined) return roles.filter(({ name }) => !/^(mysql|mariadb)\./.test(String(name)));
    const held = new Set<unknown>([principal]);
    for (const name of held) for (const edge of edges) if (edge.user === name) held.add(edge.role);
    return roles.filter(({ name }) => held.has(name));
  },
};

async function roleEdges(context: Context, listed: boolean) {
  const { server } = context.database;
  if (isMysqlBefore(server, '8.0.0')) return [];
  if (!listed) {
    const statement = sql`SELECT role_name AS role, SUBSTRING_INDEX(CURRENT_USER(), '@', 1) AS user,
      SUBSTRING_INDEX(CURRENT_USER(), '@', -1) AS host FROM information_schema.applicable_roles`;
    return readOptional(context, 'information_schema.applicable_roles', statement);
  }
  return server.engine === 'mariadb'
    ? readOptional(context, 'mysql.roles_mapping', sql`SELECT role, user, host FROM mysql.roles_mapping`)
    : readOptional(
        context,
        'mysql.role_edges',
        sql`SELECT from_user AS role, to_user AS user, to_host AS host FROM mysql.role_edges`,
      );
}
