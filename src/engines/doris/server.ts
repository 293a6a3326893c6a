import { once } from 'node:events';
import { connect } from 'node:net';
import type { Endpoint } from '../endpoint';
import { addressesIn, portOf, type Address } from '../hosts';
import { placeOf } from '../place';
import type { Server } from '../session';
import type { DorisHttp } from './http';

const REACH_TIMEOUT_MS = 2000;

/** Where the URL says that Arrow Flight SQL is. */
export interface FlightPorts {
  readonly frontend: Address;
  readonly backends: readonly Address[];
  readonly backendPort?: number;
  /** Whether something listens there, by the route that a query would take. Nothing is sent. */
  accepts(node: Address): Promise<boolean>;
}

export interface DorisServer extends Server {
  readonly http: DorisHttp;
  readonly flight?: FlightPorts;
}

/** For variants that serve Doris alone. */
export const httpOf = (server: Server) => (server as DorisServer).http;
export const flightOf = (server: Server) => (server as DorisServer).flight;

export function flightPortsOf(endpoint: Endpoint): FlightPorts | undefined {
  const { host, options } = endpoint;
  if (!options.flightport) return undefined;
  const backendPort = options.beflightport ? portOf(options.beflightport) : undefined;
  const backends = backendPort
    ? addressesIn(options.behosts, backendPort).map((backend) => ({ ...backend, port: backendPort }))
    : [];
  const accepts = (node: Address) => reach({ ...endpoint, socket: undefined, ...node }).catch(() => false);
  return { frontend: { host, port: portOf(options.flightport) }, backends, backendPort, accepts };
}

async function reach(endpoint: Endpoint): Promise<boolean> {
  const socket = connect(await placeOf(endpoint));
  await once(socket, 'connect', { signal: AbortSignal.timeout(REACH_TIMEOUT_MS) }).finally(() => socket.destroy());
  return true;
}
