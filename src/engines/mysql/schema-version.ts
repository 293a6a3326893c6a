import { sql, type Sql } from '../../sql/template';
import type { Reader, SchemaVersion } from '../catalog';
import { inScope } from './tables';

const STATUS = sql`
  SHOW GLOBAL STATUS WHERE Variable_name IN (
    'Com_alter_table', 'Com_create_table', 'Com_drop_table', 'Com_rename_table', 'Com_create_view', 'Com_drop_view',
    'Com_create_index', 'Com_drop_index', 'Com_drop_db', 'Com_create_function', 'Com_drop_function', 'Com_grant', 'Com_revoke',
    'Com_revoke_all', 'Com_grant_roles', 'Com_revoke_roles', 'Com_grant_role', 'Com_revoke_role', 'Com_flush',
    'Threads_running', 'Uptime')`;

/** A restart zeroes the counters, and they could reach the same figures again. The shortcut ends with this much uptime. */
const SHORTCUT_SECONDS = 300;

/**
 * The DDL counters move when a statement starts, not when it ends. So they stand in for the fingerprint only if nothing else
 * was running when they were read.
 */
export async function schemaVersion(reader: Reader, previous?: SchemaVersion): Promise<SchemaVersion> {
  const [rows, [scheduler]] = await reader.selectAll<[{ Variable_name: string; Value: string }, { state: string }]>(
    STATUS,
    sql`SELECT @@global.event_scheduler AS state`,
  );
  const { Threads_running, Uptime, ...counters } = Object.fromEntries(rows.map((row) => [row.Variable_name, Number(row.Value)]));
  const shortcut = JSON.stringify([counters, Math.floor(Number(Uptime) / SHORTCUT_SECONDS)]);
  if (previous?.shortcut === shortcut) return previous;

  // MySQL counts its idle event scheduler as running.
  const idleThreads = reader.server.engine === 'mysql' && scheduler?.state === 'ON' ? 2 : 1;
  const digest = (fields: Sql, view: Sql) => sql`(
    SELECT CONCAT(COUNT(*), ':', COALESCE(SUM(CRC32(
      CONCAT_WS('/', CAST(table_schema AS BINARY), CAST(table_name AS BINARY), ${fields}))), 0))
    FROM information_schema.${view} WHERE ${inScope(reader)})`;
  const [row] = await reader.select<{ fingerprint: string }>(sql`SELECT CONCAT_WS(' ',
    ${digest(sql`table_comment`, sql`tables`)},
    ${digest(sql`column_name, ordinal_position, column_type, is_nullable, column_key, column_comment`, sql`columns`)},
    ${digest(sql`column_name, referenced_table_name, referenced_column_name`, sql`key_column_usage`)}) AS fingerprint`);
  return { fingerprint: row!.fingerprint, shortcut: Number(Threads_running) <= idleThreads ? shortcut : undefined };
}
