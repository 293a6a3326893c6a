import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { serviceSchema, type ServiceEntry, type ServiceSettings } from '../mcp/http/settings';
import { checked, readSettingsFile } from '../runtime/files/settings-file';
import { sluiceHome } from '../runtime/home';

export interface HttpOptions {
  host?: string;
  port?: string;
  auth: boolean;
  service?: string;
  publicUrl?: string;
  tlsCert?: string;
  tlsKey?: string;
  trustProxy?: string[];
}

/** Flags win over the service file, and the file over `base`. */
export function serviceSettings(options: HttpOptions, base: ServiceEntry = {}): ServiceSettings {
  const { host, port, publicUrl, tlsCert, tlsKey, trustProxy, service } = options;
  if (port !== undefined && !(/^\d+$/.test(port) && Number(port) <= 65_535))
    throw new Error('--port takes a number up to 65535.');
  if (service !== undefined && !existsSync(service)) throw new Error(`${service} does not exist.`);
  const path = service ?? join(sluiceHome(), 'service.json');
  const file = existsSync(path) ? readSettingsFile(path, z.record(z.string(), z.unknown())) : undefined;
  const flags = { host, port: port && Number(port), publicUrl, tlsCert, tlsKey, trustedProxies: trustProxy };
  const given = Object.fromEntries(Object.entries(flags).filter(([, value]) => value !== undefined));
  return { ...checked(serviceSchema, { ...base, ...file, ...given }, file ? path : 'The settings'), noAuth: !options.auth };
}
