import { once } from 'node:events';
import { isIP } from 'node:net';
import type * as Grpc from '@grpc/grpc-js';
import type { Root } from 'protobufjs';
import { BACKEND_UNAVAILABLE, PERMISSION_DENIED } from '../../../errors/reasons/calls';
import { ADBC_FAILED } from '../../../errors/reasons/doris';
import { SluiceError } from '../../../errors/sluice-error';
import { spelt, type Endpoint } from '../../endpoint';
import { addressesIn, hostsOf, type Address } from '../../hosts';
import { placeOf } from '../../place';
import { connectionLost } from '../../wire/channel';
import { dorisError } from '../errors';
import { encrypts, tlsOfOtherPort } from '../http';

/** The fields of Flight and Flight SQL that a query needs, by their numbers in Arrow's definitions. */
const MESSAGES = `
  syntax = "proto3";
  message Nothing {}
  message Query { string text = 1; }
  message Any { string type = 1; Query value = 2; }
  message Descriptor { int32 kind = 1; Any command = 2; }
  message Ticket { bytes ticket = 1; }
  message Location { string uri = 1; }
  message Place { Ticket ticket = 1; repeated Location locations = 2; }
  message Info { repeated Place places = 3; }
  message Data { bytes header = 2; bytes body = 1000; }
  message Action { string type = 1; }`;

const SERVICE = '/arrow.flight.protocol.FlightService';
const [COMMAND_KIND, QUERY_TYPE] = [2, 'type.googleapis.com/arrow.flight.protocol.sql.CommandStatementQuery'];
const OPTIONS = {
  'grpc.max_receive_message_length': 128 * 1024 * 1024,
  'grpc.enable_http_proxy': 0,
  'grpc.use_local_subchannel_pool': 1,
};
const FAREWELL_MS = 1000;

export interface FlightData {
  header: Uint8Array;
  body: Uint8Array;
}
interface Info {
  places: { ticket: object; locations: { uri: string }[] }[];
}

/** One Flight SQL session on an FE. Doris allows an account only a few, so it lasts as long as its SQL session does. */
export class FlightClient {
  private readonly channels = new Map<string, Grpc.Client>();
  private readonly calls = new Set<{ cancel(): void }>();
  private authorization: string;
  private ended: SluiceError | undefined;

  private constructor(
    private readonly grpc: typeof Grpc,
    private readonly messages: Root,
    private readonly endpoint: Endpoint,
    private readonly frontend: Address,
    /** Gives the credentials that check a node's certificate against its host. */
    private readonly secure: ((host: string) => Grpc.ChannelCredentials) | undefined,
  ) {
    this.authorization = `Basic ${Buffer.from(`${endpoint.user}:${endpoint.password ?? ''}`).toString('base64')}`;
  }

  static async create(endpoint: Endpoint, port: number): Promise<FlightClient> {
    const [grpc, { default: protobuf }] = await Promise.all([import('@grpc/grpc-js'), import('protobufjs')]);
    let secure;
    if (encrypts(endpoint, 'flighttls')) {
      const { verifyIdentity, rejectUnauthorized, ...files } = await tlsOfOtherPort(endpoint);
      const { checkServerIdentity, createSecureContext } = await import('node:tls');
      const context = createSecureContext(files);
      secure = (host: string) =>
        grpc.credentials.createFromSecureContext(context, {
          rejectUnauthorized,
          checkServerIdentity: (_, certificate) => (verifyIdentity ? checkServerIdentity(host, certificate) : undefined),
        });
    }
    return new FlightClient(grpc, protobuf.parse(MESSAGES).root, endpoint, { host: endpoint.host, port }, secure);
  }

  /** Trades the password for a token, which is all that any later call carries. */
  async signIn(): Promise<void> {
    const keepToken = (metadata: Grpc.Metadata) =>
      (this.authorization = String(metadata.get('authorization')[0] ?? this.authorization));
    const call = (await this.channelTo(this.frontend)).makeBidiStreamRequest(
      ...this.method('Handshake', 'Nothing', 'Nothing'),
      this.headers(),
    );
    call.on('metadata', keepToken).on('status', ({ metadata }: Grpc.StatusObject) => keepToken(metadata));
    call.resume().end({});
    this.calls.add(call);
    await once(call, 'end')
      .catch((error) => Promise.reject(this.failure(error)))
      .finally(() => this.calls.delete(call));
  }

  /** The result's messages, from every place that holds a part of it. Leaving the loop early stops the stream. */
  async *query(text: string): AsyncGenerator<FlightData> {
    const descriptor = { kind: COMMAND_KIND, command: { type: QUERY_TYPE, value: { text } } };
    const places = [];
    for await (const info of this.stream<Info>(this.frontend, this.method('GetFlightInfo', 'Descriptor', 'Info'), descriptor)) {
      places.push(...info.places);
    }
    for (const { ticket, locations } of places) {
      yield* this.stream<FlightData>(this.admitted(locations[0]?.uri), this.method('DoGet', 'Ticket', 'Data'), ticket);
    }
  }

  async close(reason = connectionLost('it was closed')): Promise<void> {
    this.ended = reason;
    for (const call of this.calls) call.cancel();
    if (this.authorization.startsWith('Bearer')) {
      const method = this.method('DoAction', 'Action', 'Nothing');
      const deadline = Date.now() + FAREWELL_MS;
      const channel = await this.channelTo(this.frontend).catch(() => undefined);
      const call = channel?.makeServerStreamRequest(...method, { type: 'CloseSession' }, this.headers(), {
        deadline,
      });
      // Older versions lack the action, and end the session when its token expires.
      if (call) await once(call.resume(), 'end').catch(() => {});
    }
    for (const channel of this.channels.values()) channel.close();
  }

  private async *stream<Answer>(
    node: Address,
    method: ReturnType<FlightClient['method']>,
    request: object,
  ): AsyncGenerator<Answer> {
    const channel = await this.channelTo(node);
    if (this.ended) throw this.ended;
    const call = channel.makeServerStreamRequest(...method, request, this.headers());
    this.calls.add(call.on('error', () => {}));
    try {
      yield* call as AsyncIterable<Answer>;
    } catch (error) {
      throw this.failure(error as Grpc.ServiceError);
    } finally {
      this.calls.delete(call);
      call.cancel();
    }
  }

  /** The FE names the BE that holds the rows. */
  private admitted(uri = ''): Address {
    const [, scheme, address] = /^(grpc(?:\+tcp|\+tls)?):\/\/([^/]+)/.exec(uri) ?? [];
    const [node] = addressesIn(address, this.frontend.port);
    if (!node) return this.frontend;
    const backends = addressesIn(this.endpoint.options.behosts, 1);
    if (backends.length > 0 && ![...backends, ...hostsOf(this.endpoint)].some(({ host }) => host === node.host)) {
      throw new SluiceError(ADBC_FAILED, `The rows are at ${node.host}, which be_hosts does not name.`);
    }
    if (this.secure && scheme !== 'grpc+tls') {
      throw new SluiceError(ADBC_FAILED, 'The rows would come without TLS.', {
        hint: 'To allow that, add flight_tls=false to the URL.',
      });
    }
    return node;
  }

  private method(name: string, request: string, answer: string) {
    const [sent, received] = [this.messages.lookupType(request), this.messages.lookupType(answer)];
    return [
      `${SERVICE}/${name}`,
      (value: object) => Buffer.from(sent.encode(value).finish()),
      (bytes: Buffer) => received.decode(bytes),
    ] as const;
  }

  private headers(): Grpc.Metadata {
    const metadata = new this.grpc.Metadata();
    metadata.set('authorization', this.authorization);
    return metadata;
  }

  private async channelTo(node: Address): Promise<Grpc.Client> {
    const place = await placeOf({ ...this.endpoint, socket: undefined, ...node });
    const target = 'path' in place ? `unix:${place.path}` : `dns:${spelt(place)}`;
    // The node goes by its own name through a tunnel too. gRPC always sends TLS a name, and Node 25 refuses an address as one.
    const name = {
      'grpc.default_authority': spelt(node),
      'grpc.ssl_target_name_override': isIP(node.host) ? 'unnamed.invalid' : node.host,
    };
    if (!this.channels.has(target)) {
      this.channels.set(
        target,
        new this.grpc.Client(target, this.secure?.(node.host) ?? this.grpc.credentials.createInsecure(), { ...OPTIONS, ...name }),
      );
    }
    return this.channels.get(target)!;
  }

  private failure({ code, details, message }: Grpc.ServiceError): SluiceError {
    const { UNAVAILABLE, UNAUTHENTICATED, PERMISSION_DENIED: FORBIDDEN } = this.grpc.status;
    const text = details || message;
    if (this.ended) return this.ended;
    // A token that has expired is worth one more try, on a new session.
    if (code === UNAVAILABLE || (code === UNAUTHENTICATED && this.authorization.startsWith('Bearer'))) {
      const hint = `Check flight_port and each BE's public_host${this.secure ? ', or add flight_tls=false for plain gRPC' : ''}.`;
      return new SluiceError(BACKEND_UNAVAILABLE, `Flight SQL failed: ${text}`, { hint });
    }
    if (code === UNAUTHENTICATED || code === FORBIDDEN) return new SluiceError(PERMISSION_DENIED, text);
    // Doris wraps its own message in those of every layer that it passed.
    return dorisError({ errno: 1105, message: text.split('error msg: ').at(-1)! });
  }
}
