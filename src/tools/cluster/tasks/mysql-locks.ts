import { isMysqlBefore } from '../../../engines/mysql/versions';
import type { Server } from '../../../engines/session';
import { sql } from '../../../sql/template';
import type { Context } from '../../child';
import { grant } from '../../evidence/probes';
import type { Row } from '../../evidence/records';
import { readOptional, warn } from '../../evidence/sources';

export interface LockWait {
  waiter: string;
  blocker: string;
  lock: string;
}

const DATA_LOCK_WAITS = sql`
  SELECT DISTINCT r.processlist_id AS waiter, b.processlist_id AS blocker, l.lock_mode,
    CONCAT(l.object_schema, '.', l.object_name) AS object
  FROM performance_schema.data_lock_waits w
  JOIN performance_schema.threads r ON r.thread_id = w.requesting_thread_id
  JOIN performance_schema.threads b ON b.thread_id = w.blocking_thread_id
  JOIN performance_schema.data_locks l ON l.engine_lock_id = w.requesting_engine_lock_id`;

const INNODB_LOCK_WAITS = sql`
  SELECT DISTINCT r.trx_mysql_thread_id AS waiter, b.trx_mysql_thread_id AS blocker, l.lock_mode, l.lock_table AS object
  FROM information_schema.innodb_lock_waits w
  JOIN information_schema.innodb_trx r ON r.trx_id = w.requesting_trx_id
  JOIN information_schema.innodb_trx b ON b.trx_id = w.blocking_trx_id
  JOIN information_schema.innodb_locks l ON l.lock_id = w.requested_lock_id`;

const METADATA_LOCKS = sql`
  SELECT w.processlist_id AS waiter, h.processlist_id AS blocker, p.lock_type AS wanted, g.lock_type AS held, g.lock_status,
    COALESCE(NULLIF(CONCAT_WS('.', p.object_schema, p.object_name), ''), p.object_type) AS object
  FROM performance_schema.metadata_locks p
  JOIN performance_schema.metadata_locks g ON g.object_type = p.object_type AND g.object_schema <=> p.object_schema
    AND g.object_name <=> p.object_name AND g.owner_thread_id <> p.owner_thread_id
  JOIN performance_schema.threads w ON w.thread_id = p.owner_thread_id
  JOIN performance_schema.threads h ON h.thread_id = g.owner_thread_id
  WHERE p.lock_status = 'PENDING'`;

const HELD_METADATA_LOCKS = sql`
  SELECT thread_id, lock_mode, table_schema, table_name FROM information_schema.metadata_lock_info WHERE table_name <> ''`;

/** For each metadata lock, the weaker or equal ones that it excludes. Exclusion works both ways. */
const EXCLUDES: Readonly<Record<string, RegExp>> = {
  EXCLUSIVE: /./,
  SHARED_NO_READ_WRITE: /^SHARED_(?!HIGH_PRIO)/,
  SHARED_NO_WRITE: /^SHARED_(WRITE|UPGRADABLE|NO_WRITE)/,
  SHARED_READ_ONLY: /^SHARED_WRITE/,
  SHARED_UPGRADABLE: /^SHARED_UPGRADABLE/,
  INTENTION_EXCLUSIVE: /^SHARED$/,
};
const conflict = (a: unknown, b: unknown) => EXCLUDES[String(a)]?.test(String(b)) || EXCLUDES[String(b)]?.test(String(a));
/** A request for one of these holds up the weaker requests behind it, even before it is granted. */
const JUMPS_THE_QUEUE = /^(EXCLUSIVE|SHARED_NO_)/;

/** The lock tables are dear to read, so they are left alone unless something waits. */
export async function lockWaits(context: Context, sessions: readonly Row[], transactions: readonly Row[]): Promise<LockWait[]> {
  const stalled = sessions.filter((row) => /^(Waiting for (?!table level).* lock|User lock)$/.test(String(row.state)));
  return [
    ...(transactions.some((row) => row.trx_state === 'LOCK WAIT') ? await rowLockWaits(context) : []),
    ...(stalled.length > 0 ? await metadataLockWaits(context, stalled) : []),
  ];
}

async function rowLockWaits(context: Context): Promise<LockWait[]> {
  const { server } = context.database;
  const rows =
    server.engine === 'mariadb' || isMysqlBefore(server, '8.0.0')
      ? await readOptional(context, 'information_schema.innodb_lock_waits', INNODB_LOCK_WAITS)
      : await readOptional(context, 'performance_schema.data_lock_waits', DATA_LOCK_WAITS);
  return rows.map((row) => waitOf(row.waiter, row.blocker, `${row.lock_mode} row lock on ${row.object}`));
}

async function metadataLockWaits(context: Context, stalled: readonly Row[]): Promise<LockWait[]> {
  const { server } = context.database;
  const waits = server.engine === 'mariadb' ? await fromHeldLocks(context, stalled) : await fromPendingLocks(context);
  if (waits.length === 0)
    warn(context, `Sessions wait for a metadata lock whose holder is not seen. Seeing it takes: ${toSeeHolders(server)}`);
  return waits;
}

function toSeeHolders(server: Server): string {
  if (server.engine === 'mariadb') return "INSTALL SONAME 'metadata_lock_info';";
  const right = grant('SELECT ON performance_schema.*')(server);
  const instrument = "UPDATE performance_schema.setup_instruments SET enabled = 'YES' WHERE name = 'wait/lock/metadata/sql/mdl';";
  return isMysqlBefore(server, '8.0.0') ? `${instrument} ${right}` : right;
}

async function fromPendingLocks(context: Context): Promise<LockWait[]> {
  const ahead = ({ lock_status, held, wanted }: Row) =>
    lock_status === 'GRANTED' || (JUMPS_THE_QUEUE.test(String(held)) && !JUMPS_THE_QUEUE.test(String(wanted)));
  return (await readOptional(context, 'performance_schema.metadata_locks', METADATA_LOCKS))
    .filter((row) => ahead(row) && conflict(row.wanted, row.held))
    .map((row) => waitOf(row.waiter, row.blocker, `${row.wanted} metadata lock on ${row.object}`));
}

/** MariaDB's plugin lists only granted locks, so what a session waits for is told from the tables that its statement names. */
async function fromHeldLocks(context: Context, stalled: readonly Row[]): Promise<LockWait[]> {
  const locks = await readOptional(context, 'information_schema.metadata_lock_info', HELD_METADATA_LOCKS);
  return stalled.flatMap(({ id, db, info }) => {
    const names = new Set([db, ...(String(info).match(/(?<=`)[^`]+(?=`)|[\p{L}\p{N}_$]+/gu) ?? [])]);
    const named = locks.filter((lock) => lock.thread_id !== id && names.has(lock.table_schema) && names.has(lock.table_name));
    const strong = named.filter((lock) => /EXCLUSIVE|UPGRADABLE|_NO_/.test(String(lock.lock_mode)));
    const blockers =
      /^\s*(alter|drop|rename|truncate|lock|create|optimize)\b/i.test(String(info)) || strong.length === 0 ? named : strong;
    return blockers.map((lock) => waitOf(id, lock.thread_id, `metadata lock on ${lock.table_schema}.${lock.table_name}`));
  });
}

const waitOf = (waiter: unknown, blocker: unknown, lock: string) => ({ waiter: String(waiter), blocker: String(blocker), lock });
