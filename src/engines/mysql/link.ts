import { connect as dial, type Socket } from 'node:net';
import type { SslOptions } from 'mysql2';
import { CONNECT_TIMEOUT_MS, isLoopback, KEEP_ALIVE_MS, type Endpoint } from '../endpoint';
import { placeOf } from '../place';
import { toRecords } from '../rows';
import { underTlsMode, type TlsOptions } from '../tls';
import { Channel } from '../wire/channel';
import { WHOLE } from '../wire/exchange';
import { connectError, statementError } from './errors';
import { FRAMES, sendCommands } from './exchange';

const UTF8MB4_GENERAL_CI = 45;

/** Signs in to any server that speaks the MySQL protocol. Nothing is known yet about what it is. */
export function openChannel(endpoint: Endpoint): Promise<Channel> {
  return underTlsMode(endpoint, (tls) => signIn(endpoint, tls));
}

/** Runs fixed text of ours, for the work that comes before a dialect is known. Gives the last statement's first row. */
export async function firstRow<Row>(channel: Channel, ...texts: string[]): Promise<Row> {
  const commands = texts.map((text) => ({ text, limits: WHOLE }));
  const { failure, results } = await sendCommands(channel, commands);
  if (failure) throw statementError(failure);
  return toRecords<Row>(results.at(-1)!)[0]!;
}

async function signIn(endpoint: Endpoint, tls: TlsOptions | undefined): Promise<Channel> {
  const { createConnection } = await import('mysql2');
  const { host, socket, user, password, database, options } = endpoint;
  const stream = dial({ ...(await placeOf(endpoint)), noDelay: true, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MS });
  // mysql2 gives TLS no name for an IP address, and Node would then check the certificate against "localhost".
  Object.assign(stream, { _host: host });
  const connection = createConnection({
    stream,
    host,
    socketPath: socket,
    user,
    password,
    database,
    charsetNumber: UTF8MB4_GENERAL_CI,
    ssl: tls as SslOptions | undefined,
    allowPublicKeyRetrieval: isLoopback(host) || options.allowpublickeyretrieval === 'true',
    connectTimeout: CONNECT_TIMEOUT_MS,
    connectAttributes: { program_name: 'sluice' },
    flags: ['-LOCAL_FILES', '-MULTI_RESULTS', '-SESSION_TRACK', '-CLIENT_QUERY_ATTRIBUTES'],
  });
  try {
    await new Promise((resolve, reject) => connection.on('connect', resolve).on('error', reject));
  } catch (error) {
    stream.destroy();
    throw connectError(endpoint, error as Error);
  }
  return new Channel((connection as unknown as { stream: Socket }).stream, FRAMES);
}
