import * as z from 'zod';
import { runCommand } from '../../runtime/redis/command';
import { max_rows, timeout_ms } from '../arguments';
import { defineChild } from '../child';
import { redisDatabase } from '../redis-arguments';
import { renderRows, rowsSchema, toRows } from '../rows';

export const executeRedisCommand = defineChild({
  name: 'execute_redis_command',
  title: 'Run a Redis command',
  description: 'Runs one Redis read. A large key comes in parts.',
  featured: ['command'],
  input: z.strictObject({
    command: z.string().min(1).describe('Quoted as in redis-cli'),
    max_rows,
    timeout_ms,
    database: redisDatabase,
  }),
  output: rowsSchema.extend({ cursor: z.string().optional(), next_command: z.string().optional() }),
  render(data, metadata) {
    // The usual advice is for SQL.
    const lines = renderRows(data, metadata).replace(/^(# .* cut by \w+(?:: more exist)?);.*$/gm, '$1');
    const binary = metadata.binary_cells ? '\n# Values that are not UTF-8 are given as 0x and hex' : '';
    // The command is already on one line, and escaping its backslashes again would change it.
    if (data.next_command) return `${lines}${binary}\n# To go on: ${data.next_command}`;
    return `${lines}${binary}${metadata.truncation_reason === 'row_limit' ? '\n# Raise max_rows for more' : ''}`;
  },
  variants: [
    {
      name: 'redis_read_only',
      engines: ['redis'],
      async run(args, context) {
        const result = await runCommand(context.database, args);
        if (result.binaryCells.length > 0) context.metadata.binary_cells = result.binaryCells;
        return { ...toRows(result, context), cursor: result.cursor, next_command: result.nextCommand };
      },
    },
  ],
});
