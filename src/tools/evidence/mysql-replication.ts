import satisfies from 'semver/functions/satisfies';
import type { Server } from '../../engines/session';
import { statementProbe } from '../../runtime/capabilities/probe';
import { sql } from '../../sql/template';
import type { Context } from '../child';
import { foreignText } from './foreign-text';
import { grant } from './probes';
import { amount, textOf, type Row } from './records';
import { read } from './sources';

const from = ({ version }: Server, first: string) => satisfies(version ?? first, `>=${first}`);

/** MySQL 8.0.22 renamed its replication statements and their columns, and 8.4 dropped the old names. */
export const saysReplica = (server: Server) => server.engine === 'mysql' && from(server, '8.0.22');

function statusStatement(server: Server) {
  if (server.engine === 'mariadb') return sql`SHOW ALL SLAVES STATUS`;
  return saysReplica(server) ? sql`SHOW REPLICA STATUS` : sql`SHOW SLAVE STATUS`;
}

export const REPLICA_STATUS_READABLE = statementProbe('replica_status_readable', statusStatement, (server) =>
  grant(`${server.engine === 'mariadb' && from(server, '10.5.9') ? 'SLAVE MONITOR' : 'REPLICATION CLIENT'} ON *.*`)(server),
);

export type Channel = Awaited<ReturnType<typeof replicationChannels>>[number];

/** What this server replicates from. */
export async function replicationChannels(context: Context) {
  const { server } = context.database;
  return (await read(context, 'replica status', statusStatement(server))).map((named) => {
    const modern = (key: string) => key.replace('master', 'source').replace('slave', 'replica');
    const row: Row = Object.fromEntries(Object.entries(named).map(([key, value]) => [modern(key), value]));
    const name = String(row.channel_name ?? row.connection_name ?? '');
    const error = foreignText(context, textOf(row.last_sql_error) ?? row.last_io_error);
    const running = row.replica_io_running === 'Yes' && row.replica_sql_running === 'Yes';
    const sameFile = row.source_log_file === row.relay_source_log_file;
    const target = name && ` ${server.engine === 'mariadb' ? '' : 'FOR CHANNEL '}'${name.replaceAll("'", "''")}'`;
    return {
      name: name || 'default',
      host: textOf(row.source_host),
      port: amount(row.source_port),
      state: running ? 'running' : error ? 'error' : row.replica_io_running === 'Connecting' ? 'connecting' : 'stopped',
      lag_seconds: amount(row.seconds_behind_source),
      lag_bytes: sameFile ? Math.max(Number(row.read_source_log_pos) - Number(row.exec_source_log_pos), 0) : null,
      delay_seconds: amount(row.sql_delay),
      error,
      restart: `${error ? 'Remove the cause, then ' : ''}START ${saysReplica(server) ? 'REPLICA' : 'SLAVE'}${target};`,
    };
  });
}

export const catchUpAdvice = ({ delay_seconds }: Channel) =>
  delay_seconds
    ? `The channel is set to stay ${delay_seconds} s behind; lower its delay if that is not meant.`
    : 'See what the applier waits for with list_active_tasks, or give it more parallel workers.';
