import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { mysqlDialect } from '../src/sql/mysql/dialect';
import { loadPostgresDialect } from '../src/sql/postgres/dialect';
import { scratchFolder } from '../test/servers/process';
import { contestants } from './contestants';
import { FIND, launchAll, ONE_ROW, raceOn, underWrites, WAREHOUSE } from './jobs';
import { bestPeer, each, figure, median, printRow, race } from './measure';

const nearFloor = (times) => 1.3 * times.floor;
const WORK = {
  'One row': [ONE_ROW, nearFloor],
  'A 4 KB warehouse query': [WAREHOUSE, nearFloor],
  'Find tables by a word': [FIND, (times) => bestPeer(times) / 5],
  'Find tables under writes': [FIND, (times) => bestPeer(times) / 3, underWrites],
};

/** Where the time of a small call goes, beside what its target allows. */
export async function profile(server, url) {
  const postgres = server.engine === 'postgres';
  const dialect = postgres ? await loadPostgresDialect() : mysqlDialect('mysql', '');
  const parts = ['Protocol and driver', 'Database', 'Audit log', 'Guard', 'Their sum', 'The target allows', 'Sluice'];
  printRow([`Profile on ${postgres ? 'PostgreSQL' : 'MySQL'}, ms`, ...parts], true);

  for (const [title, [work, allowed, around = (_, run) => run()]] of Object.entries(WORK)) {
    const specs = contestants(url);
    const files = { sluice: join(scratchFolder(), 'phases'), floor: join(scratchFolder(), 'phases') };
    for (const [name, PHASES_FILE] of Object.entries(files)) {
      specs[name].command.splice(1, 0, '--require', join(__dirname, 'phases.cjs'));
      specs[name].env = { ...specs[name].env, PHASES_FILE };
    }
    const clients = await launchAll(specs);
    const times = await around(server, () => raceOn(clients, work));
    await each(clients, (client, name) => client.stop(name in files ? 'SIGTERM' : undefined));

    const phase = (name, part) =>
      median(
        JSON.parse(readFileSync(files[name], 'utf8'))
          .slice(-work.rounds)
          .map((call) => call[part]),
      );
    const checking = () => race({ dialect }, work.rounds, (_, round) => dialect.check(work.text(round)));
    const guard = work.job === 'query' ? (await checking()).dialect : undefined;
    const needed = [times.floor - phase('floor', 'wait'), phase('sluice', 'wait'), phase('sluice', 'files'), guard];
    const sum = needed.reduce((total, part = 0) => total + part);
    printRow([title, ...[...needed, sum, allowed(times), times.sluice].map(figure)]);
  }
}
