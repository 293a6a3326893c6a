import { execFileSync } from 'node:child_process';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { installProgram } from '../test/servers/programs';
import { startSqlServer } from '../test/servers/sql-servers';
import { installPeers, NODE } from './contestants';
import { createBigTable, createManyTables, createReader } from './data';
import { againstPeers } from './peers';

const { values: options } = parseArgs({
  options: { engine: { type: 'string', multiple: true, default: ['postgres', 'mysql'] }, rows: { type: 'string', default: '' } },
});

async function main() {
  ['postgres', 'mysql', 'editor'].forEach(installProgram);
  installPeers();
  console.log(`${cpus().length} × ${cpus()[0].model}, Node ${execFileSync(NODE, ['-v'], { encoding: 'utf8' })}`);
  for (const engine of options.engine) {
    const flags = [
      '--innodb-buffer-pool-size=1G',
      '--innodb-redo-log-capacity=1G',
      '--innodb-flush-log-at-trx-commit=0',
      '--innodb-file-per-table=OFF',
    ];
    const server = await startSqlServer(engine, { fixture: false, flags, settings: { shared_buffers: '512MB' } });
    await Promise.all([createBigTable(server), createManyTables(server)]);
    await server.admin(engine === 'postgres' ? 'VACUUM ANALYZE' : 'SELECT 1');
    await againstPeers(server, await createReader(server), new RegExp(options.rows, 'i'));
    console.log();
    await server.stop();
  }
}

main().then(() => process.exit());
