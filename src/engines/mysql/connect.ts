import { ENGINE_NOT_SUPPORTED } from '../../errors/reasons/connections';
import { SluiceError } from '../../errors/sluice-error';
import { addressOf, CONNECT_TIMEOUT_MS, type Endpoint } from '../endpoint';
import type { Session } from '../session';
import { QUIT } from './exchange';
import { identify, readBanner } from './identify';
import { openChannel } from './link';
import { MysqlSession } from './session';

export async function connectMysql(endpoint: Endpoint): Promise<Session> {
  const channel = await openChannel(endpoint);
  const deadline = setTimeout(() => channel.destroy(QUIT), CONNECT_TIMEOUT_MS);
  try {
    const banner = await readBanner(channel);
    const engine = await identify(channel, banner);
    if (engine) return await MysqlSession.open(channel, endpoint, engine, banner.version);
    const server = `The server at ${addressOf(endpoint)} (${banner.comment || banner.version})`;
    throw new SluiceError(ENGINE_NOT_SUPPORTED, `${server} is not MySQL or MariaDB, so Sluice cannot tell how it reads SQL.`);
  } catch (error) {
    channel.destroy(QUIT);
    throw error;
  } finally {
    clearTimeout(deadline);
  }
}
