import { ENGINE_NOT_SUPPORTED } from '../errors/reasons/connections';
import { SluiceError } from '../errors/sluice-error';
import type { Endpoint } from './endpoint';
import type { Session } from './session';

/** The scheme only picks the protocol. The engine is whatever the server turns out to be. */
export async function openSession(endpoint: Endpoint, home: string): Promise<Session> {
  switch (endpoint.scheme) {
    case 'postgres':
      return (await import('./postgres/connect')).connectPostgres(endpoint);
    case 'mysql':
    case 'mariadb':
      return (await import('./mysql/connect')).connectMysql(endpoint);
    case 'doris':
      return (await import('./doris/connect')).connectDoris(endpoint);
    case 'sample':
      return (await import('./sample/connect')).connectSample(endpoint, home);
    default:
      throw new SluiceError(ENGINE_NOT_SUPPORTED, `Sluice has no rules for ${endpoint.scheme} servers.`);
  }
}
