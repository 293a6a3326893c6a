import { OBJECT_NOT_FOUND, PERMISSION_DENIED } from '../../errors/reasons/calls';
import { hasReason } from '../../errors/sluice-error';
import { dorisDialect, strictestDialect } from '../../sql/doris/dialect';
import { quoteName } from '../../sql/mysql/dialect';
import { INTERNAL_CATALOG } from '../catalog';
import type { Endpoint } from '../endpoint';
import { onFirstHost } from '../hosts';
import { mysqlCatalog } from '../mysql/catalog';
import { connectMysql } from '../mysql/connect';
import { unlessRefused } from '../refusals';
import { normaliseVersion, type Server, type Session } from '../session';
import { unreachable } from '../unreachable';
import type { Channel } from '../wire/channel';
import { prepareCancelling } from './cancel';
import { dorisCatalog } from './catalog';
import { DorisHttp } from './http';
import { askFields } from './link';
import { flightPortsOf, type DorisServer } from './server';
import { DorisSession } from './session';
import { deploymentModeOf, dorisVersion, isDoris } from './version';

const NO_BACKSLASH_ESCAPES_BIT = 2 ** 20;

export function connectDoris(cluster: Endpoint): Promise<Session> {
  return onFirstHost(cluster, (frontend) => connectMysql(frontend, cluster));
}

/** A session on Doris, or on a server that has not shown what it is. `cluster` is the endpoint as the URL gives it. */
export async function openDorisSession(channel: Channel, frontend: Endpoint, cluster: Endpoint): Promise<Session> {
  const valueOf = async (text: string) => Object.values((await unlessRefused(askFields(channel, text)))?.[0] ?? {})[0];
  const comment = (await valueOf('SELECT @@version_comment')) ?? '';
  const proven = isDoris(comment);
  // Any other dialect sends the text through a converter, after the guard has judged it.
  await valueOf("SET sql_dialect = 'doris'");
  if (!proven) await valueOf('SET SESSION TRANSACTION READ ONLY');
  const mode = (await valueOf('SELECT @@sql_mode')) ?? '';
  const sqlMode = Number(mode) & NO_BACKSLASH_ESCAPES_BIT ? 'NO_BACKSLASH_ESCAPES' : mode;
  const account = { user: (await valueOf('SELECT CURRENT_USER()')) ?? frontend.user, database: frontend.database };
  await enterScope(channel, frontend);

  const version = proven ? dorisVersion(comment) : undefined;
  const server: DorisServer | Server =
    proven || frontend.scheme === 'doris'
      ? {
          ...account,
          engine: 'doris',
          product: 'Apache Doris',
          version,
          deploymentMode: deploymentModeOf(comment),
          dialect: dorisDialect(sqlMode),
          catalog: dorisCatalog,
          currentCatalog: frontend.catalog ?? INTERNAL_CATALOG,
          http: new DorisHttp(cluster),
          flight: flightPortsOf(frontend),
        }
      : {
          ...account,
          engine: 'mysql',
          product: 'MySQL-protocol server',
          version: normaliseVersion((await valueOf('SELECT @@version')) ?? ''),
          deploymentMode: 'unknown',
          dialect: strictestDialect(sqlMode),
          catalog: mysqlCatalog,
        };
  return new DorisSession(server, channel, frontend, await prepareCancelling(channel, version));
}

async function enterScope(channel: Channel, endpoint: Endpoint): Promise<void> {
  const { scheme, catalog, database } = endpoint;
  try {
    if (catalog !== undefined) await askFields(channel, `SWITCH ${quoteName(catalog)}`);
    if (database !== undefined && (scheme === 'doris' || catalog !== undefined))
      await askFields(channel, `USE ${quoteName(database)}`);
  } catch (error) {
    if (!hasReason(error, OBJECT_NOT_FOUND, PERMISSION_DENIED)) throw error;
    throw unreachable(endpoint, 'database', error.message, 'Check the names of the catalog and the database, and the grants.');
  }
}
