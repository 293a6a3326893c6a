import type { Endpoint } from '../endpoint';
import { addressesIn, portOf, type Address } from '../hosts';
import type { Server } from '../session';
import type { DorisHttp } from './http';

/** Where the URL says that Arrow Flight SQL is. */
export interface FlightPorts {
  readonly frontend: Address;
  readonly backends: readonly Address[];
  readonly backendPort?: number;
}

export interface DorisServer extends Server {
  readonly http: DorisHttp;
  readonly flight?: FlightPorts;
}

/** For variants that serve Doris alone. */
export const httpOf = (server: Server) => (server as DorisServer).http;
export const flightOf = (server: Server) => (server as DorisServer).flight;

export function flightPortsOf({ host, options }: Endpoint): FlightPorts | undefined {
  if (!options.flightport) return undefined;
  const backendPort = options.beflightport ? portOf(options.beflightport) : undefined;
  const backends = backendPort
    ? addressesIn(options.behosts, backendPort).map((backend) => ({ ...backend, port: backendPort }))
    : [];
  return { frontend: { host, port: portOf(options.flightport) }, backends, backendPort };
}
