import { CONFIG_INVALID, CONNECTION_UNREACHABLE } from '../errors/reasons/connections';
import { hasReason, SluiceError } from '../errors/sluice-error';
import type { Endpoint } from './endpoint';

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

/** The hosts of one cluster, in the order in which the URL names them. */
export function hostsOf({ host, port, options }: Endpoint): Address[] {
  return [{ host, port }, ...addressesIn(options.hosts, port)];
}

/** For each list of hosts, the one that answered last, so that a dead one is not waited for again and again. */
const lastAnswered = new Map<string, number>();

/** Tries the hosts in turn. A wrong password is not tried again, because it would count towards locking the account. */
export async function onFirstHost<T>(cluster: Endpoint, connect: (endpoint: Endpoint) => Promise<T>): Promise<T> {
  const hosts = hostsOf(cluster);
  const key = JSON.stringify(hosts);
  const first = lastAnswered.get(key) ?? 0;
  for (let attempt = 0; ; attempt++) {
    const index = (first + attempt) % hosts.length;
    try {
      const connected = await connect({ ...cluster, ...hosts[index] });
      lastAnswered.set(key, index);
      return connected;
    } catch (error) {
      const final = hasReason(error, CONNECTION_UNREACHABLE) && ['password', 'database'].includes(String(error.details.cause));
      if (final || attempt === hosts.length - 1) throw error;
    }
  }
}
