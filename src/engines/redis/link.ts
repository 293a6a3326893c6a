import { once } from 'node:events';
import { connect as dial, isIP, type Socket } from 'node:net';
import { messageOf, SluiceError } from '../../errors/sluice-error';
import { bytesOf, type Bytes } from '../../sql/redis/quoting';
import { CONNECT_TIMEOUT_MS, KEEP_ALIVE_MS, type Endpoint } from '../endpoint';
import { placeOf } from '../place';
import { underTlsMode, type TlsOptions } from '../tls';
import { tlsFailure, transportFailure, unreachable } from '../unreachable';
import { connectionLost } from '../wire/channel';
import { ErrorReply, type Reply } from './replies';
import { ReplyReader, type ReplyLimits } from './reply-reader';

/** For our own commands, whose answers are small. */
const OWN_LIMITS: ReplyLimits = { valueBytes: 64 * 1024 * 1024, wireBytes: 64 * 1024 * 1024 };

/** A connection to one node. Its writes are answered in turn. */
export class Link {
  private waiting: { reader: ReplyReader; resolve(replies: Reply[]): void; reject(error: SluiceError): void } | undefined;

  constructor(private readonly socket: Socket) {
    socket.on('data', (chunk: Buffer) => this.read(chunk));
    socket.on('error', (error) => this.close(connectionLost(error.message)));
    socket.on('close', () => this.close());
  }

  get open(): boolean {
    return !this.socket.destroyed;
  }

  /** Sends the commands in one write. There are fewer replies than commands only if `limits` ended the reading. */
  send(commands: readonly (readonly Bytes[])[], limits = OWN_LIMITS): Promise<Reply[]> {
    if (!this.open) return Promise.reject(connectionLost('it was closed'));
    const encoded = commands.map((args) => `*${args.length}\r\n${args.map((arg) => `$${arg.length}\r\n${arg}\r\n`).join('')}`);
    return new Promise((resolve, reject) => {
      this.waiting = { reader: new ReplyReader(commands.length, limits), resolve, reject };
      this.socket.write(encoded.join(''), 'latin1');
    });
  }

  close(reason = connectionLost('it was closed')): void {
    this.waiting?.reject(reason);
    this.waiting = undefined;
    this.socket.destroy();
  }

  private read(chunk: Buffer): void {
    if (!this.waiting) return this.close();
    const { reader, resolve } = this.waiting;
    try {
      reader.feed(chunk);
    } catch (error) {
      return this.close(connectionLost(`its answer cannot be read (${messageOf(error)})`));
    }
    if (!reader.finished) return;
    this.waiting = undefined;
    if (reader.abandoned) this.close();
    resolve(reader.replies);
  }
}

/** Signs in, and gives the reply to HELLO, which every ACL user may send. */
export function openLink(endpoint: Endpoint): Promise<{ link: Link; hello: Reply }> {
  // A Redis port has TLS or has not, and one without it may never answer a handshake.
  return endpoint.tls.mode === 'allow' ? signIn(endpoint, undefined) : underTlsMode(endpoint, (tls) => signIn(endpoint, tls));
}

async function signIn(endpoint: Endpoint, tls: TlsOptions | undefined) {
  const { user, password, database = '0' } = endpoint;
  const link = new Link(await openSocket(endpoint, tls));
  const account = user === 'default' ? (password === undefined ? [] : [password]) : [user, password ?? ''];
  const deadline = setTimeout(() => link.close(connectionLost('timeout')), CONNECT_TIMEOUT_MS);
  try {
    const [signedIn] = account.length > 0 ? await link.send([['AUTH', ...account.map(bytesOf)]]) : [];
    if (signedIn instanceof ErrorReply)
      throw unreachable(endpoint, 'password', signedIn.message, 'Check the user name and the password.');
    const [hello = null, selected] = await link.send([
      ['HELLO', '2'],
      database === '0' ? ['PING'] : ['SELECT', bytesOf(database)],
    ]);
    if (selected instanceof ErrorReply && selected.message.startsWith('NOAUTH')) {
      const hint = 'Store a password in the editor, or give it by ${env:NAME} in the URL or by passwordCommand.';
      throw unreachable(endpoint, 'password', 'the server asks for a password, and none is known', hint);
    }
    if (selected instanceof ErrorReply && !(database === '0' && selected.message.startsWith('NOPERM'))) {
      throw unreachable(endpoint, database === '0' ? 'server' : 'database', selected.message);
    }
    return { link, hello };
  } catch (error) {
    link.close();
    if (error instanceof SluiceError && error.details.cause) throw error;
    if (tls || !/ECONNRESET|closed/.test(messageOf(error))) throw transportFailure(endpoint, error);
    throw unreachable(endpoint, 'tls', 'the server closed the connection', 'If the port has TLS, write rediss://.', {
      transient: true,
    });
  } finally {
    clearTimeout(deadline);
  }
}

async function openSocket(endpoint: Endpoint, tls: TlsOptions | undefined): Promise<Socket> {
  const { host } = endpoint;
  const place = await placeOf(endpoint);
  const { connect: secure } = await import('node:tls');
  const signal = AbortSignal.timeout(CONNECT_TIMEOUT_MS);
  const plain = dial({ ...place, noDelay: true, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MS });
  let connected = false;
  try {
    await once(plain, 'connect', { signal });
    connected = true;
    if (!tls) return plain;
    const anyName = !tls.verifyIdentity && { checkServerIdentity: () => undefined };
    const socket = secure({ socket: plain, host, servername: isIP(host) ? undefined : host, ...tls, ...anyName });
    await once(socket, 'secureConnect', { signal });
    return socket;
  } catch (error) {
    plain.destroy();
    if (connected && (signal.aborted || /wrong version|packet length|disconnected before/i.test(messageOf(error)))) {
      throw tlsFailure(endpoint, 'the server does not answer a TLS handshake', 'disable');
    }
    throw transportFailure(endpoint, signal.aborted ? new Error('timeout') : error);
  }
}
