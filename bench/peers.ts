import { setTimeout as sleep } from 'node:timers/promises';
import { startProxy } from '../test/servers/proxy';
import { launch } from './client';
import { contestants } from './contestants';
import { FIND, launchAll, ONE_ROW, raceOn, underWrites, WAREHOUSE } from './jobs';
import { bestPeer, each, figure, printRow, race, tokens } from './measure';

const NAMES = ['sluice', 'floor', 'dbhub', 'reference', 'toolbox'];
const only = (all, ...names) => Object.fromEntries(names.map((name) => [name, all[name]]));

/** Each gives the measured ratio in words, and whether the target holds. */
const ahead = (times, of, label) => (row) => [
  `${(of(row) / row.sluice).toFixed(2)}× ${label} (target ${times})`,
  of(row) / row.sluice >= times,
];
const overPeers = (times) => ahead(times, bestPeer, 'the best peer');
const overDbhub = (times) => ahead(times, (row) => row.dbhub, 'DBHub');
const nearFloor = (times) => (row) => [
  `${(row.sluice / row.floor).toFixed(2)}× the floor (target ${times})`,
  row.sluice / row.floor <= times,
];
const atMost = (most) => (row) => [`target at most ${figure(most)}`, row.sluice <= most];

/** Sluice, with its defaults on, beside the peers and the floor. `wanted` picks rows by their titles. */
export async function againstPeers(server, url, wanted) {
  const specs = contestants(url);
  const all = await launchAll(specs);
  // The others return every row of a query with no LIMIT.
  const bounded = only(all, 'sluice', 'floor', 'dbhub');
  const rows = (count) => `SELECT * FROM big ORDER BY id LIMIT ${count}`;
  const query = (entrants, rounds, sql) => race(entrants, rounds, (client) => client.ask('query', sql));
  const tokensOf = (job, ...args) => each(all, async (client) => tokens(await client.ask(job, ...args)));

  async function fresh(names, work, from = specs) {
    return each(only(from, ...names), async (spec, name) => {
      const client = await launch(spec);
      return work(client, name).finally(client.stop);
    });
  }

  async function roundTripsAfterPause() {
    const proxy = await startProxy(server.port, { delayMs: 20 });
    const far = await each(contestants(proxy.urlFor(url)), launch);
    await each(far, (client) => client.ask('query', rows(1)));
    await sleep(11_000);
    return each(far, async (client) => {
      proxy.roundTrips = 0;
      await client.ask('query', rows(2)).finally(client.stop);
      return proxy.roundTrips;
    });
  }

  /** As a host does it: it lists the tools before it calls one. */
  async function startAndAsk(spec) {
    const client = await launch(spec);
    await client.tools();
    await client.ask('query', rows(1)).finally(client.stop);
  }

  async function wholeJob(client, name) {
    const sql = 'SELECT country, sum(price) AS revenue FROM big WHERE id <= 1000 GROUP BY country';
    const steps =
      name === 'sluice'
        ? [['find', 'price by country']]
        : [
            ['find', 'big'],
            ['describe', 'big'],
          ];
    let total = 0;
    for (const step of [...steps, ['query', sql]])
      total += tokens(JSON.stringify(specs[name][step[0]](step[1])) + (await client.ask(...step)));
    return total;
  }

  const find = () => raceOn(all, FIND);
  const work = {
    '1,000 rows, ms': [overPeers(3), () => query(all, 200, rows(1000))],
    '100 rows, ms': [overDbhub(2), () => query(all, 600, rows(100))],
    '16 calls at once, ms': [
      overDbhub(2),
      () => race(all, 80, (client) => Promise.all(Array.from({ length: 16 }, () => client.ask('query', rows(100))))),
    ],
    'One row, ms': [nearFloor(1.3), () => raceOn(all, ONE_ROW)],
    'A 4 KB warehouse query, ms': [nearFloor(1.3), () => raceOn(all, WAREHOUSE)],
    'Round trips, after 11 s idle': [atMost(1), roundTripsAfterPause],
    '`SELECT *` on 2M rows, ms': [overDbhub(2), () => query(bounded, 60, 'SELECT * FROM big')],
    '`SELECT *` on 2M rows, peak MB': [
      atMost(110),
      () => fresh(Object.keys(bounded), (client) => query({ client }, 6, 'SELECT * FROM big').then(client.peakMegabytes)),
    ],
    'GROUP BY on 2M rows, ms': [
      nearFloor(1.05),
      () => query(bounded, 7, 'SELECT country, count(*), sum(price) FROM big GROUP BY country'),
    ],
    'ORDER BY on 2M rows, ms': [nearFloor(1.05), () => query(bounded, 7, 'SELECT * FROM big ORDER BY price DESC, id')],
    'Start to first result, ms': [overDbhub(2.5), () => race(specs, 11, (spec) => startAndAsk(spec))],
    'Find tables by a word, ms': [overPeers(5), find],
    'Find tables under writes, ms': [overPeers(3), () => underWrites(server, find)],
    'Describe a table, ms': [overDbhub(4), () => race(all, 100, (client) => client.ask('describe', 'big'))],
    'Describe a table, tokens': [overDbhub(2), () => tokensOf('describe', 'big')],
    '100 rows, tokens': [overPeers(1.8), () => tokensOf('query', rows(100))],
    // DBHub gives at most 1,000 names a call.
    '2,000 table names, tokens': [overPeers(3), () => tokensOf('names').then((row) => ({ ...row, dbhub: row.dbhub * 2 }))],
    'Tool list, tokens': [
      atMost(1200),
      () =>
        each(all, async (client) =>
          tokens(
            JSON.stringify(
              (await client.tools()).map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
            ),
          ),
        ),
    ],
    'Largest manifest, tokens': [
      atMost(1500),
      async () => ({
        sluice: Math.max(
          ...(await Promise.all((await all.sluice.tools()).map(({ name }) => all.sluice.call([name, {}]).then(tokens)))),
        ),
      }),
    ],
    'From a question to its rows, tokens': [overDbhub(2), () => each(only(all, 'sluice', 'dbhub'), wholeJob)],
  };

  printRow(
    [
      server.engine === 'postgres' ? 'PostgreSQL' : 'MySQL',
      'Sluice',
      'Floor',
      'DBHub',
      'Reference',
      'Toolbox',
      'Sluice against its target',
    ],
    true,
  );
  for (const [title, [judge, measure]] of Object.entries(work)) {
    if (!wanted.test(title)) continue;
    const row = await measure();
    const [verdict, holds] = judge(row);
    printRow([title, ...NAMES.map((name) => figure(row[name])), holds ? verdict : `**missed:** ${verdict}`]);
  }
  await each(all, (client) => client.stop());
}
