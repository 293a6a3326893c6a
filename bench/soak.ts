import { launch } from './client';
import { contestants } from './contestants';
import { figure, printRow } from './measure';

const [CALLS, LANES, STAGES] = [100_000, 8, 5];

/** Memory and connections over 100,000 calls, of which one in fifty is refused and one in fifty fails at the server. */
export async function soak(server, url) {
  const client = await launch(contestants(url).sluice);
  const sessions =
    server.engine === 'postgres'
      ? "pg_stat_activity WHERE usename = 'reader'"
      : "information_schema.processlist WHERE user = 'reader'";
  const call = (n) =>
    n % 25 > 0
      ? client.ask('query', `SELECT * FROM big WHERE id >= ${n} ORDER BY id LIMIT 10`)
      : client.ask('query', n % 50 ? 'DELETE FROM big' : 'SELECT abs(id, id) FROM big').catch(() => {});

  printRow([`Soak on ${server.engine}, calls`, 'MB', 'Connections'], true);
  for (let stage = 1, done = 0; stage <= STAGES; stage++) {
    const lane = async () => {
      while (done < (CALLS / STAGES) * stage) await call(++done);
    };
    await Promise.all(Array.from({ length: LANES }, lane));
    printRow([figure(done), figure(client.megabytes()), (await server.admin(`SELECT 1 FROM ${sessions}`)).length]);
  }
  client.stop();
}
