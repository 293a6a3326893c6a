import { setTimeout as sleep } from 'node:timers/promises';
import { launch } from './client';
import { WAREHOUSE_QUERY, wordFor } from './data';
import { each, race } from './measure';

/** The small calls, each of which asks something new in every round. */
export const ONE_ROW = { rounds: 3000, job: 'query', text: (round) => `SELECT * FROM big WHERE id = ${round + 5000}` };
export const WAREHOUSE = { rounds: 300, job: 'query', text: (round) => `/* ${round} */ ${WAREHOUSE_QUERY}` };
export const FIND = { rounds: 100, job: 'find', text: wordFor };

export const raceOn = (clients, { rounds, job, text }) => race(clients, rounds, (client, round) => client.ask(job, text(round)));

/** A host starts its servers well before it asks them anything. */
export async function launchAll(specs) {
  const clients = await each(specs, launch);
  await sleep(3000);
  return clients;
}

export async function underWrites(server, work) {
  const writer = await server.connect();
  await writer.query('CREATE TABLE IF NOT EXISTS churn (n int)');
  const timer = setInterval(() => writer.query('INSERT INTO churn VALUES (1)'), 5);
  return work().finally(() => (clearInterval(timer), writer.query('SELECT 1').then(() => writer.end())));
}
