import type { Scope } from '../../engines/catalog';
import { isMysqlBefore } from '../../engines/mysql/versions';
import { sql, type Sql } from '../../sql/template';
import type { Context } from '../child';
import { snakeKeys, type Row } from './records';
import { consult, read } from './sources';

/** From version 8, MySQL serves sizes and update times from a cache that may be a day old. */
export function readUncached(context: Context, source: string, template: Sql, scope: Scope): Promise<Row[]> {
  const reader = context.database.reader(scope);
  if (reader.server.engine !== 'mysql' || isMysqlBefore(reader.server, '8.0.0')) return read(context, source, template, scope);
  const expiry = (value: Sql) => sql`SET SESSION information_schema_stats_expiry = ${value}`;
  return consult(context, source, async () => {
    const [, rows] = await reader.selectAll<[Row, Row, Row]>(expiry(sql`0`), template, expiry(sql`DEFAULT`));
    return rows.map(snakeKeys);
  });
}
