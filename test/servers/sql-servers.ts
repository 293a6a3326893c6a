import { after, before, describe } from 'node:test';
import { startMysql } from './mysql';
import { startPostgres } from './postgres';
import { needs } from './programs';

export const SQL_ENGINES = ['postgres', 'mysql', 'mariadb'];

export const startSqlServer = (engine, options) => (engine === 'postgres' ? startPostgres(options) : startMysql(engine, options));

/** One suite for each real engine. `server` is filled in before the suite's own hooks and tests run. */
export function describeOnEngines(title, body, engines = SQL_ENGINES) {
  for (const engine of engines) {
    describe(`${title} on ${engine}`, needs(engine), () => {
      const server = { engine };
      before(async () => Object.assign(server, await startSqlServer(engine)));
      body(server);
      after(() => server.stop());
    });
  }
}

/** The table `numbers`, with `n` from 1 to 1,000. */
export function createNumbers(server) {
  const values = Array.from({ length: 1000 }, (_, index) => `(${index + 1})`).join();
  return server.admin(`CREATE TABLE numbers (n int PRIMARY KEY); INSERT INTO numbers VALUES ${values}`);
}

/** Runs for a minute or so on `numbers`, and can be found on the server by its mark. */
export const slowQuery = (mark) =>
  `SELECT sum(length(reverse(repeat(concat(a.n, b.n), 3000)))) AS ${mark} FROM numbers a, numbers b`;

/** How many statements that hold `mark` the server is running. */
export async function running(server, mark) {
  const source =
    server.engine === 'postgres'
      ? `pg_stat_activity WHERE state <> 'idle' AND backend_type = 'client backend' AND pid <> pg_backend_pid() AND query`
      : 'information_schema.processlist WHERE id <> connection_id() AND info';
  return (await server.admin(`SELECT 1 FROM ${source} LIKE '%${mark}%'`)).length;
}
