import { parse } from 'jsonc-parser';
import { resolve } from 'node:path';
import * as z from 'zod';
import { connectionSchema, type ConnectionSettings } from '../../runtime/connections/settings';
import { checked } from '../../runtime/files/settings-file';
import type { Environment } from './environment';

const hosts = z.array(z.string()).nullish();
const port = z.coerce.number().nullish();

/** A token's `database_config`, which is also the shape of the `DORIS_*` variables. */
export const routeSchema = z.object({
  host: z.string().nullish(),
  hosts,
  port,
  user: z.string().trim().min(1),
  password: z.string().nullish(),
  database: z.string().nullish(),
  fe_http_host: z.string().nullish(),
  fe_http_hosts: hosts,
  fe_http_port: port,
  be_hosts: hosts,
  be_webserver_port: port,
});

type Route = z.output<typeof routeSchema>;

export function globalConnection(env: Environment): ConnectionSettings {
  const route = {
    host: env.text('DORIS_HOST'),
    hosts: env.list('DORIS_HOSTS'),
    port: env.number('DORIS_PORT', 65_535),
    user: env.text('DORIS_USER') ?? 'root',
    password: env.raw('DORIS_PASSWORD'),
    database: env.text('DORIS_DATABASE'),
    fe_http_host: env.text('DORIS_FE_HTTP_HOST'),
    fe_http_hosts: env.list('DORIS_FE_HTTP_HOSTS'),
    fe_http_port: env.number('DORIS_FE_HTTP_PORT', 65_535),
    be_hosts: env.list('DORIS_BE_HOSTS'),
    be_webserver_port: env.number('DORIS_BE_WEBSERVER_PORT', 65_535),
  };
  const adbc = env.on('ADBC_ENABLED') && {
    flight_port: env.number('FE_ARROW_FLIGHT_SQL_PORT', 65_535),
    be_flight_port: env.number('BE_ARROW_FLIGHT_SQL_PORT', 65_535),
  };
  return connectionFor(route, env, adbc || {});
}

export function connectionFor(route: Route, env: Environment, moreParameters = {}): ConnectionSettings {
  const listed = (...names: (string | string[] | null | undefined)[]) => [...new Set(names.flat().filter(Boolean))] as string[];
  const [host = 'localhost', ...others] = listed(route.host, route.hosts);
  const parameters = Object.entries({
    'ssl-mode': 'allow',
    hosts: others.join(),
    http_hosts: listed(route.fe_http_host, route.fe_http_hosts).join(),
    http_port: route.fe_http_port,
    be_hosts: route.be_hosts?.join(),
    be_http_port: route.be_webserver_port,
    ...moreParameters,
  }).flatMap(([name, value]) => (value ? `${name}=${encodeURIComponent(value)}` : []));
  const account = [route.user, route.password ?? ''].map(encodeURIComponent).join(':');
  const address = `${/^[^[].*:.*:|^::/.test(host) ? `[${host}]` : host}:${route.port ?? 9030}`;
  const seconds = env.number('QUERY_TIMEOUT', 300);
  const entry = {
    url: `doris://${account}@${address}/${encodeURIComponent(route.database || 'information_schema')}?${parameters.join('&')}`,
    access: 'read',
    mask: env.on('ENABLE_MASKING', true),
    // A setup that is moved here has never had a limit on rows read.
    maxScanRows: Number.MAX_SAFE_INTEGER,
    ...providersOf(env),
    limits: {
      defaultRows: env.number('DEFAULT_RESULT_ROWS', 100_000),
      maxRows: env.number('MAX_RESULT_ROWS', 100_000),
      maxBytes: env.number('MAX_RESULT_BYTES', 16 * 1024 * 1024, 256),
      maxTimeoutMs: seconds && seconds * 1000,
      poolSize: Math.min(env.number('DORIS_MAX_CONNECTIONS') ?? 20, 100),
    },
  };
  return checked(connectionSchema, entry, 'The Doris settings');
}

function providersOf(env: Environment) {
  const semantic = env.on('OSSIE_ENABLED') && {
    bindings: resolve(env.text('OSSIE_MODEL_DIRECTORY') ?? '', env.required('OSSIE_BINDING_MANIFEST', 'OSSIE_ENABLED')),
    modelDirectory: env.text('OSSIE_MODEL_DIRECTORY'),
  };
  const metricflow = env.on('METRICFLOW_ENABLED') && {
    command: parse(env.required('METRICFLOW_PROVIDER_COMMAND_JSON', 'METRICFLOW_ENABLED')) as unknown,
    projectDirectory: env.text('METRICFLOW_PROJECT_DIRECTORY'),
    timeoutSeconds: env.number('METRICFLOW_TIMEOUT_SECONDS'),
    maxOutputBytes: env.number('METRICFLOW_MAX_OUTPUT_BYTES'),
  };
  const lineageStore = env.text('GOVERNANCE_LINEAGE_STORE_TABLE');
  return { ...(semantic && { semantic }), ...(metricflow && { metricflow }), ...(lineageStore && { lineageStore }) };
}
