import { OBJECT_NOT_FOUND } from '../../errors/reasons/calls';
import { SluiceError } from '../../errors/sluice-error';
import { isClassicHash } from '../../sql/mysql/built-in-names';
import { functionRefusal } from '../../sql/refusal';
import type { CheckedStatement, FunctionCall } from '../../sql/statement';
import { joined, sql, type Sql } from '../../sql/template';

type Select = <Row>(template: Sql) => Promise<Row[]>;

/** A UNION of thousands of lookups overruns the server's stack. */
const BATCH = 100;

/**
 * Asks the catalog about each call that is not built in. The server runs on past an error, so this cannot travel with the
 * statement: it costs a round trip, and is never cached, since a function can be redefined at any time.
 */
export async function vetFunctions({ calls, source = '' }: CheckedStatement, select: Select): Promise<void> {
  for (let from = 0; from < calls.length; from += BATCH) await vetBatch(calls.slice(from, from + BATCH), source, select);
}

async function vetBatch(calls: readonly FunctionCall[], source: string, select: Select): Promise<void> {
  const lookups = calls.map(
    ({ schema, name }, index) => sql`
      SELECT ${index} AS place, sql_data_access AS access FROM information_schema.routines
      WHERE routine_type = 'FUNCTION' AND routine_schema = ${schema ?? sql`DATABASE()`} AND routine_name = ${name}`,
  );
  const found = await select<{ place: number | string; access: string }>(joined(lookups, sql` UNION ALL `));
  for (const [index, call] of calls.entries()) {
    const routines = found.filter((row) => Number(row.place) === index);
    if (routines.length === 0 && (call.schema !== undefined || !isClassicHash(call.name)))
      throw await unknownFunction(source, call, select);
    if (routines.some(({ access }) => access !== 'NO SQL' && access !== 'READS SQL DATA')) {
      throw functionRefusal(source, call.position, call.name, 'is not declared NO SQL or READS SQL DATA');
    }
  }
}

/** An ordinary account cannot list loadable functions, so a name that nothing vouches for does not run either way. */
async function unknownFunction(source: string, { name, position }: FunctionCall, select: Select): Promise<SluiceError> {
  const loadable = await select(sql`SELECT 1 FROM mysql.func WHERE lower(name) = lower(${name})`).catch(() => []);
  if (loadable.length > 0) return functionRefusal(source, position, name, 'is a loadable function, which can do anything');
  const message = `FUNCTION ${name} does not exist as a built-in, or as a stored function that this account may run.`;
  const hint = `If it is a loadable function, the connection's owner can add "${name}" to its allowFunctions.`;
  return new SluiceError(OBJECT_NOT_FOUND, message, { position, hint });
}
