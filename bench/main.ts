import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { installProgram } from '../test/servers/programs';
import { startSqlServer } from '../test/servers/sql-servers';
import { everyChild } from './children';
import { installPeers } from './contestants';
import { createBigTable, createManyTables, createReader, ROOMY } from './data';
import { inEditor } from './editor';
import { overHttp } from './http';
import { againstPeers } from './peers';
import { profile } from './profile';
import { soak } from './soak';

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { engine: { type: 'string', multiple: true }, rows: { type: 'string', default: '' } },
});

/** The parts that share the two-million-row database. */
const PARTS = {
  peers: (server, url) => againstPeers(server, url, new RegExp(options.rows, 'i')),
  profile,
  soak,
  http: (server, url) => server.engine === 'postgres' && overHttp(url, { protocols: ['2026-07-28'] }),
  editor: (server, url) => server.engine === 'postgres' && inEditor(url),
};

async function main() {
  const wanted = positionals.length > 0 ? positionals : ['peers', 'soak'];
  const unknown = wanted.find((part) => part !== 'children' && !(part in PARTS));
  if (unknown) throw new Error(`There is no part ${unknown}. The parts are ${Object.keys(PARTS).join(', ')} and children.`);
  ['postgres', 'mysql', 'redis'].forEach(installProgram);
  if (wanted.includes('editor') || wanted.includes('children')) installProgram('editor');
  installPeers();
  console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}\n`);

  const parts = wanted.filter((part) => part in PARTS);
  for (const engine of parts.length > 0 ? (options.engine ?? ['postgres', 'mysql']) : []) {
    const server = await startSqlServer(engine, { ...ROOMY, fixture: false });
    await Promise.all([createBigTable(server), createManyTables(server)]);
    if (engine === 'postgres') await server.admin('VACUUM ANALYZE');
    const url = await createReader(server);
    for (const part of parts) {
      await PARTS[part](server, url);
      console.log();
    }
    await server.stop();
  }
  if (wanted.includes('children')) await everyChild(options.engine ?? ['postgres', 'mysql', 'redis']);
}

main().then(() => process.exit());
