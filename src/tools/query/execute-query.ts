import * as z from 'zod';
import { SQL_ENGINES } from '../../engines/session';
import { max_rows, parameters, scope, sql, timeout_ms } from '../arguments';
import { defineChild } from '../child';
import { renderRows, shownRowsSchema, toShownRows } from '../rows';

export const executeQuery = defineChild({
  name: 'execute_query',
  title: 'Run a query',
  description: 'Runs one read and returns its rows.',
  featured: ['sql', 'parameters', 'max_rows'],
  input: z.strictObject({ sql, parameters, max_rows, timeout_ms, ...scope }),
  output: shownRowsSchema,
  render: renderRows,
  variants: [
    {
      name: 'read_only',
      engines: SQL_ENGINES,
      run: async (args, context) =>
        toShownRows(await context.database.query({ ...args, packed: context.caller.output === 'text' }), context),
    },
  ],
});
