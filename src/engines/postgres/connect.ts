import type { EventEmitter } from 'node:events';
import { Socket } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import { SluiceError } from '../../errors/sluice-error';
import { loadPostgresDialect } from '../../sql/postgres/dialect';
import { CONNECT_TIMEOUT_MS, KEEP_ALIVE_MS, type Endpoint, type Place } from '../endpoint';
import { placeOf } from '../place';
import type { Session } from '../session';
import { underTlsMode, type TlsOptions } from '../tls';
import { unreachable } from '../unreachable';
import { connectError } from './errors';
import { fromPasswordFile } from './password-file';
import { PostgresSession, type PostgresLink } from './session';

type Driver = typeof import('pg');

/** What `pg` has but does not declare. */
interface BackendKey {
  processID: number;
  secretKey: number;
}
interface RawConnection extends EventEmitter {
  stream: Socket;
  connect(portOrPath: number | string, host?: string): void;
  requestSsl(): void;
  cancel(processId: number, secretKey: number): void;
}

const CANCEL_TIMEOUT_MS = 2000;

export async function connectPostgres(endpoint: Endpoint): Promise<Session> {
  // The grammar compiles on other threads while the handshake runs.
  loadPostgresDialect().catch(() => {});
  const driver = await import('pg');
  return PostgresSession.open(await underTlsMode(endpoint, (tls) => signIn(driver, endpoint, tls)));
}

async function signIn(driver: Driver, endpoint: Endpoint, tls: TlsOptions | undefined): Promise<PostgresLink> {
  const { host, port, socket, user, database, options } = endpoint;
  const ssl: ConnectionOptions | false = tls
    ? { ...tls, host, ...(!tls.verifyIdentity && { checkServerIdentity: () => undefined }) }
    : false;
  const place = await placeOf(endpoint);
  const client = new driver.Client({
    host: socket ?? host,
    port,
    user,
    database: database ?? user,
    password: async () => {
      const password = endpoint.password ?? (await fromPasswordFile(endpoint));
      if (password) return password;
      const hint = 'Store one in the editor, or give it by ${env:NAME} in the URL, passwordCommand or .pgpass.';
      throw unreachable(endpoint, 'password', `the server asks for a password for ${user}, and none is known`, hint);
    },
    ssl,
    stream: () => socketTo(place),
    enableChannelBinding: true,
    options: options.options,
    application_name: options.applicationname ?? 'sluice',
    keepAlive: true,
    keepAliveInitialDelayMillis: KEEP_ALIVE_MS,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
  });
  // The session watches the stream itself.
  client.on('error', () => {});
  try {
    await client.connect();
  } catch (error) {
    client.connection.stream.destroy();
    throw error instanceof SluiceError ? error : connectError(endpoint, error as Error);
  }
  const key = client as unknown as BackendKey;
  return {
    stream: client.connection.stream,
    processId: key.processID,
    cancel: () => sendCancel(driver, endpoint, place, ssl, key),
  };
}

/** `pg` dials the host that it also gives to TLS, and through a tunnel the two differ. */
function socketTo(place: Place): Socket {
  const socket = new Socket();
  const connect = socket.connect.bind(socket);
  return Object.assign(socket, { connect: () => connect(place) });
}

/** The request carries the session's secret key, so it reaches that session alone, through poolers too. */
function sendCancel(driver: Driver, { host, port }: Endpoint, place: Place, ssl: ConnectionOptions | false, key: BackendKey) {
  return new Promise<void>((resolve) => {
    const connection = new driver.Connection({ ssl, stream: () => socketTo(place) }) as unknown as RawConnection;
    const finish = () => {
      clearTimeout(timer);
      connection.stream.destroy();
      resolve();
    };
    const timer = setTimeout(finish, CANCEL_TIMEOUT_MS);
    const cancel = () => connection.cancel(key.processID, key.secretKey);
    connection.on('error', finish).on('end', finish).on('sslconnect', cancel);
    connection.on('connect', () => (ssl ? connection.requestSsl() : cancel()));
    connection.connect(port, host);
  });
}
