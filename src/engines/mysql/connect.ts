import { CONNECT_TIMEOUT_MS, type Endpoint } from '../endpoint';
import type { Session } from '../session';
import { QUIT } from './exchange';
import { identify, readBanner } from './identify';
import { openChannel } from './link';
import { MysqlSession } from './session';

/** Only a server that shows itself to be MySQL or MariaDB gets their rules. `cluster` names the other hosts, if any. */
export async function connectMysql(endpoint: Endpoint, cluster = endpoint): Promise<Session> {
  const doris = endpoint.scheme === 'doris';
  // The handshake cannot name a catalog, so there the session enters its database afterwards.
  const channel = await openChannel(doris || endpoint.catalog !== undefined ? { ...endpoint, database: undefined } : endpoint);
  const deadline = setTimeout(() => channel.destroy(QUIT), CONNECT_TIMEOUT_MS);
  try {
    const banner = doris ? undefined : await readBanner(channel).catch(() => undefined);
    const engine = banner && (await identify(channel, banner));
    if (engine) return await MysqlSession.open(channel, endpoint, engine, banner.version);
    return await (await import('../doris/connect')).openDorisSession(channel, endpoint, cluster);
  } catch (error) {
    channel.destroy(QUIT);
    throw error;
  } finally {
    clearTimeout(deadline);
  }
}
