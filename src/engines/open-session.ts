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
    case 'redis':
      return (await import('./redis/connect')).connectRedis(endpoint);
  }
}
