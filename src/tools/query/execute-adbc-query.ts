import * as z from 'zod';
import { max_rows, parameters, scope, sql, timeout_ms } from '../arguments';
import { defineChild } from '../child';
import { renderRows, rowsSchema, toRows } from '../rows';
import { admitIntent, explicit_adbc, FLIGHT_REACHABLE, ON_FLIGHT } from './flight-needs';

export const executeAdbcQuery = defineChild({
  name: 'execute_adbc_query',
  title: 'Run a query over Flight SQL',
  description: 'As execute_query, over Arrow Flight SQL.',
  input: z.strictObject({
    explicit_adbc,
    sql,
    parameters,
    max_rows,
    timeout_ms,
    result_format: z.enum(['arrow', 'pandas', 'dict']).optional().describe('No effect'),
    catalog: scope.catalog,
    database: scope.database,
  }),
  output: rowsSchema,
  render: renderRows,
  variants: [
    {
      ...ON_FLIGHT,
      name: 'adbc_read_only',
      probes: [...ON_FLIGHT.probes, FLIGHT_REACHABLE],
      async run(args, context) {
        admitIntent(args);
        context.metadata.protocol = 'adbc';
        return toRows(await context.database.query(args, 'flight'), context);
      },
    },
  ],
});
