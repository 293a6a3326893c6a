import type { Dialect } from '../../sql/statement';
import { normaliseVersion, type Server } from '../session';
import { postgresCatalog } from './catalog';
import { asCloudberry } from './cloudberry';

export interface Identity {
  banner: string;
  version: string;
  user: string;
  database: string;
  pid: number;
  superuser: boolean;
  can_shed: boolean;
  standby: boolean;
}

export const IDENTITY = `
  SELECT pg_catalog.version() AS banner, pg_catalog.current_setting('server_version') AS version, current_user AS user,
    pg_catalog.current_database() AS database, pg_catalog.pg_backend_pid() AS pid, pg_catalog.pg_is_in_recovery() AS standby,
    pg_catalog.current_setting('is_superuser')::boolean AS superuser,
    EXISTS (SELECT 1 FROM pg_catalog.pg_roles WHERE rolname = 'pg_read_all_data') AS can_shed`;

/** Every table has a row type and an array of it. Those are many and seldom selected, so they are named on demand. */
export function typeNamesWhere(which: 'everyday' | 'listed'): string {
  const condition =
    which === 'listed'
      ? 't.oid = ANY ($1::oid[])'
      : 't.typrelid = 0 AND t.typelem NOT IN (SELECT reltype FROM pg_catalog.pg_class WHERE reltype <> 0)';
  return `SELECT t.oid, pg_catalog.format_type(t.oid, NULL) FROM pg_catalog.pg_type t WHERE ${condition}`;
}

export function describeServer(identity: Identity, dialect: Dialect): Server {
  const { user, database, standby } = identity;
  const version = normaliseVersion(identity.version);
  const catalog = postgresCatalog(parseInt(identity.version));
  const deploymentMode = standby ? 'replica' : 'primary';
  const server: Server = { engine: 'postgres', product: 'PostgreSQL', version, deploymentMode, user, database, dialect, catalog };
  return asCloudberry(server, identity.banner);
}
