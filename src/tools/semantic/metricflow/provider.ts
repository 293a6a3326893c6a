import * as z from 'zod';
import { SQL_ENGINES, type EngineName } from '../../../engines/session';
import { COMPILED_SQL_INVALID, RESPONSE_INVALID } from '../../../errors/reasons/semantic';
import { SluiceError } from '../../../errors/sluice-error';
import type { Probe } from '../../../runtime/capabilities/probe';
import { distinct } from '../../arguments';
import type { Context } from '../../child';
import { fields, type Fields } from '../../evidence/records';
import { warn } from '../../evidence/sources';

const METRICFLOW: Probe = {
  id: 'metricflow_provider',
  provider: true,
  run({ connection }) {
    const remedy = 'Set "metricflow": {"command": ["/absolute/path/provider"]} on the connection.';
    return connection.settings.metricflow
      ? undefined
      : { status: 'misconfigured', reason_code: 'PROVIDER_NOT_CONFIGURED', remedy };
  },
};

export const ON_METRICFLOW = { engines: SQL_ENGINES, probes: [METRICFLOW] };

const DIALECT_OF_RELATIVE: Partial<Record<EngineName, string>> = { cloudberry: 'postgres', mariadb: 'mysql' };
export const dialectOf = ({ database: { server } }: Context) => DIALECT_OF_RELATIVE[server.engine] ?? server.engine;

export const itemName = z.string().regex(/^[A-Za-z_][\w.:-]{0,191}$/);
export const itemNames = distinct(itemName).max(64);
export const time = z.string().min(1).max(64).optional();

export async function ask({ database, caller }: Context, operation: string, args: Fields): Promise<Fields> {
  const { askProvider } = await import('../../../runtime/metricflow');
  const sent = Object.fromEntries(Object.entries(args).map(([name, value]) => [name, value ?? null]));
  return askProvider(database.connection.settings.metricflow!, operation, sent, caller.signal);
}

export async function askForList(context: Context, operation: string, args: Fields & { limit?: number }) {
  const answer = await ask(context, operation, args);
  const { data: all } = z.array(fields).safeParse(answer.items);
  if (!all) throw new SluiceError(RESPONSE_INVALID, `The provider's answer to ${operation} needs a list of objects as items.`);
  const items = all.slice(0, args.limit);
  const truncated = answer.truncated === true || items.length < all.length;
  if (truncated) warn(context, 'METRICFLOW_RESULT_TRUNCATED');
  return { items, next_cursor: null, truncated };
}

export async function askForSql(context: Context, operation: string, args: Fields): Promise<Fields & { sql: string }> {
  const answer = await ask(context, operation, args);
  if (typeof answer.sql === 'string' && answer.sql.trim() !== '') return { ...answer, sql: answer.sql };
  throw new SluiceError(COMPILED_SQL_INVALID, `The provider's answer to ${operation} holds no sql.`);
}
