import { asList } from '../../../engines/redis/replies';
import { askRedis } from '../../../runtime/redis/redis';
import { commandProbe } from '../../evidence/redis';
import { consult } from '../../evidence/sources';
import type { Accounts } from '../get-auth-mapping-status';

export const ACL_USERS_ALLOWED = commandProbe('ACL', 'USERS');

/** Names alone: a user's rules hold the hashes of its passwords. */
export const REDIS_ACCOUNTS: Accounts = {
  providers: async () => [],
  async roles(context, principal) {
    const names = asList(await consult(context, 'ACL USERS', () => askRedis(context.database, ['ACL', 'USERS'])));
    return names.filter((name) => name === (principal ?? name)).map((name) => ({ name }));
  },
};
