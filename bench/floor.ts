// The least that a guarded MCP server can do: one round trip in read-only mode, a row limit and tab-separated text.
// It has no parser, no masking and no audit log, so it is not safe. It only shows what the protocol and the driver cost.
import { Server } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

const url = process.argv[2];
const ROWS = 1001;

async function postgres() {
  const { Pool } = await import('pg');
  const pool = new Pool({ connectionString: url, idleTimeoutMillis: 0, types: { getTypeParser: () => String } });
  return async (sql) => {
    const text = `BEGIN READ ONLY; ${sql}${/limit \d+$/i.test(sql) ? '' : ` LIMIT ${ROWS}`}; ROLLBACK`;
    return (await pool.query({ text, rowMode: 'array' }))[1];
  };
}

async function mysql() {
  const { createPool } = await import('mysql2/promise');
  const pool = createPool({ uri: url, rowsAsArray: true, dateStrings: true, allowPublicKeyRetrieval: true });
  pool.on('connection', (connection) => connection.query(`SET transaction_read_only = 1, sql_select_limit = ${ROWS}`));
  return (sql) => pool.query(sql).then(([rows, fields]) => ({ rows, fields }));
}

const connecting = url.startsWith('postgres') ? postgres() : mysql();
serveStdio(() => {
  const server = new Server({ name: 'floor', version: '1' }, { capabilities: { tools: {} } });
  server.setRequestHandler('tools/list', () => ({ tools: [{ name: 'query', inputSchema: { type: 'object' } }] }));
  server.setRequestHandler('tools/call', async ({ params }) => {
    const { rows, fields } = await (await connecting)(params.arguments.sql);
    const lines = [fields.map((field) => field.name), ...rows].map((row) => row.join('\t'));
    return { content: [{ type: 'text', text: lines.join('\n') }] };
  });
  return server;
});
