import { INTERNAL_CATALOG, type TableDetail } from '../../engines/catalog';
import { POSTGRES_FAMILY } from '../../engines/session';
import { MASKED } from '../../runtime/masking/rules';
import { identifier, sql, type Sql } from '../../sql/template';
import type { Context } from '../child';
import { readUncached } from '../evidence/mysql-statistics';
import { amount, isTrue, textOf, type Row } from '../evidence/records';
import { read, readGuarded, warn } from '../evidence/sources';
import { fullName } from '../evidence/subjects';
import { dorisEvents } from '../governance/audit/doris';

export interface Observation {
  method: string;
  observed_at: string;
  lag_seconds: number;
  partitions_observed?: number;
}

/** One way to tell when a table last got data. It gives nothing where it has no record. */
export type Clock = (context: Context, table: TableDetail) => Promise<Observation | undefined>;

/** Both times are the server's, in its zone, so the zone that reads them makes no difference. */
function observation(method: string, { observed_at, server_time, lag_seconds }: Row = {}): Observation | undefined {
  const seconds = (time: unknown) => Date.parse(`${String(time).replace(' ', 'T')}${String(time).length > 10 ? 'Z' : ''}`) / 1000;
  const lag = amount(lag_seconds ?? seconds(server_time) - seconds(observed_at));
  return lag === null || !textOf(observed_at) ? undefined : { method, observed_at: String(observed_at), lag_seconds: lag };
}

async function newest(context: Context, method: string, table: TableDetail, value: Sql) {
  const age = POSTGRES_FAMILY.includes(context.database.server.engine)
    ? sql`extract(epoch FROM now()) - extract(epoch FROM MAX(${value})::timestamptz) AS lag_seconds`
    : sql`NOW() AS server_time`;
  const statement = sql`SELECT MAX(${value}) AS observed_at, ${age} FROM ${fullName(context, table)}`;
  const [row] = await readGuarded(context, table.sqlName, statement, table);
  if (row?.observed_at === MASKED) warn(context, 'The time column is masked, so its age is not given.');
  return observation(method, row);
}

export const latestValue =
  (column: string): Clock =>
  (context, table) =>
    newest(context, 'event_time_column', table, identifier(column));

export const POSTGRES_CLOCKS: Clock[] = [
  async (context, table) => {
    const [setting] = await read(
      context,
      'track_commit_timestamp',
      sql`SELECT current_setting('track_commit_timestamp') AS tracked`,
    );
    const stored = table.type !== 'view' && table.rawType !== 'FOREIGN TABLE';
    return stored && isTrue(setting?.tracked)
      ? newest(context, 'commit_timestamp', table, sql`pg_xact_commit_timestamp(xmin)`)
      : undefined;
  },
];

/** InnoDB forgets this time at a restart. */
export const MYSQL_CLOCKS: Clock[] = [
  async (context, table) => {
    const statement = sql`SELECT update_time AS observed_at, NOW() AS server_time FROM information_schema.tables
      WHERE table_schema = ${table.database} AND table_name = ${table.name}`;
    return observation('table_update_time', (await readUncached(context, 'information_schema.tables', statement, {}))[0]);
  },
];

async function dorisObservation(context: Context, method: string, observed_at: Row[string]) {
  if (!observed_at) return undefined;
  const [clock = {}] = await read(context, 'NOW()', sql`SELECT NOW() AS server_time`);
  return observation(method, { observed_at, server_time: Object.values(clock)[0] });
}

export const DORIS_CLOCKS: Clock[] = [
  async (context, table) => {
    if (table.type === 'view' || table.catalog !== INTERNAL_CATALOG) return undefined;
    const partitions = await read(context, 'SHOW PARTITIONS', sql`SHOW PARTITIONS FROM ${fullName(context, table)}`);
    // A partition still at its first version was never loaded, and its time is that of its creation.
    const loaded = partitions.filter((row) => Number(row.visible_version) !== 1);
    if (loaded.length === 0 && partitions.length > 0)
      warn(context, 'No partition was ever loaded, so the time is that of its creation.');
    const times = (loaded.length > 0 ? loaded : partitions).flatMap((row) => textOf(row.visible_version_time) ?? []);
    const seen = await dorisObservation(context, 'partition_visible_version', times.sort().at(-1));
    return seen && { ...seen, partitions_observed: partitions.length };
  },
  async (context, { database, name }) => {
    const [write] = await dorisEvents(context, { window_minutes: 43_200, database, table: name, writes: true }, 1);
    return dorisObservation(context, 'audit_statement_time', write?.observed_at);
  },
];
