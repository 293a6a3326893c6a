import { CONFIG_INVALID } from '../../errors/reasons/connections';
import { SluiceError } from '../../errors/sluice-error';
import type { Endpoint } from '../endpoint';

export interface Address {
  readonly host: string;
  readonly port: number;
}

/** Reads `a, b:9030, [::1]:9030` from a URL parameter. */
export function addressesIn(list: string | undefined, defaultPort: number | string): Address[] {
  return (list?.split(',') ?? []).flatMap((written) => {
    const [, bracketed, bare, port = defaultPort] = /^(?:\[(.+)\]|([^:]*))(?::(.*))?$/.exec(written.trim()) ?? [];
    const host = bracketed ?? bare;
    return host ? { host, port: portOf(port) } : [];
  });
}

export function portOf(written: number | string): number {
  const port = Number(written);
  if (Number.isInteger(port) && port > 0 && port < 65536) return port;
  throw new SluiceError(CONFIG_INVALID, 'The connection URL has a port that is not a number from 1 to 65535.');
}

/** The FEs of the cluster, in the order in which the URL names them. */
export function frontendsOf({ host, port, options }: Endpoint): Address[] {
  return [{ host, port }, ...addressesIn(options.hosts, port)];
}
