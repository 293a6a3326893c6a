import { redisDialect } from '../../sql/redis/dialect';
import type { Endpoint } from '../endpoint';
import { onFirstHost } from '../hosts';
import { normaliseVersion, type Server, type Session } from '../session';
import { redisCatalog } from './catalog';
import { openLink } from './link';
import { asRecord, asText, ErrorReply, infoFields } from './replies';
import { RedisSession } from './session';

export function connectRedis(cluster: Endpoint): Promise<Session> {
  return onFirstHost(cluster, async (endpoint) => {
    const { link, hello } = await openLink(endpoint);
    // HELLO came with Redis 6.
    const info = hello instanceof ErrorReply ? infoFields(asText((await link.send([['INFO']]))[0] ?? null)) : {};
    const { server: brand, version = info.redis_version, mode = info.redis_mode, role = info.role } = asRecord(asText(hello));
    const server: Server = {
      engine: 'redis',
      product: brand === 'valkey' ? 'Valkey' : 'Redis',
      version: normaliseVersion(String(version)),
      deploymentMode: mode === 'cluster' ? mode : role === 'replica' || role === 'slave' ? 'replica' : 'primary',
      user: endpoint.user,
      database: endpoint.database ?? '0',
      dialect: redisDialect,
      catalog: redisCatalog,
    };
    return new RedisSession(server, endpoint, link);
  });
}
