import { PGlite } from '@electric-sql/pglite';
import { vector } from '@electric-sql/pglite-pgvector';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { FRAMES } from '../postgres/exchange';
import shop from './shop.sql';

const SYNC = 0x53;
const WEEK_MS = 7 * 24 * 3_600_000;
const options = { extensions: { vector } };

// A running statement blocks this thread, so another one watches for the parent's death.
new Worker(
  `setInterval(() => { try { process.kill(${process.ppid}, 0); } catch { process.kill(${process.pid}, 'SIGKILL'); } }, 500)`,
  { eval: true },
).unref();

const database = await openShop(process.argv[2]!);
let held = Buffer.alloc(0);
for await (const chunk of process.stdin) {
  held = Buffer.concat([held, chunk]);
  for (let end = endOfBatch(held); end > 0; end = endOfBatch(held)) {
    await database.execProtocolRawStream(held.subarray(0, end), { onRawData: (data) => process.stdout.write(Buffer.from(data)) });
    held = held.subarray(end);
  }
}
process.exit(0);

/** Generating the shop takes seconds, so it is kept as an archive. Each process then has its own copy in memory. */
async function openShop(folder: string): Promise<PGlite> {
  const script = createHash('sha256').update(await readFile(process.argv[1]!));
  const archive = join(folder, `shop-${script.digest('hex').slice(0, 12)}.tar`);
  if (!existsSync(archive)) {
    const fresh = await PGlite.create(options);
    await fresh.exec('CREATE DATABASE shop');
    const building = await PGlite.create({ ...options, database: 'shop', loadDataDir: await fresh.dumpDataDir('none') });
    await fresh.close();
    await building.exec(shop);
    await building.exec('CHECKPOINT');
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await removeOldArchives(folder);
    await writeFile(`${archive}.${process.pid}`, Buffer.from(await (await building.dumpDataDir('none')).arrayBuffer()));
    await rename(`${archive}.${process.pid}`, archive);
    return building;
  }
  return PGlite.create({ ...options, database: 'shop', loadDataDir: new Blob([await readFile(archive)]) });
}

/** Each version leaves some 90 MB. Recent ones stay, so that two versions in use do not keep removing each other's. */
async function removeOldArchives(folder: string): Promise<void> {
  for (const name of await readdir(folder)) {
    const file = name.startsWith('shop-') && (await stat(join(folder, name)).catch(() => undefined));
    if (file && file.mtimeMs < Date.now() - WEEK_MS) await rm(join(folder, name), { force: true });
  }
}

/** The offset just past the first Sync message, or 0 while it has not arrived. */
function endOfBatch(buffer: Buffer): number {
  for (let at = 0; at + FRAMES.headerBytes <= buffer.length; at += FRAMES.headerBytes + FRAMES.payloadBytes(buffer, at)) {
    if (buffer[at] === SYNC) return at + FRAMES.headerBytes;
  }
  return 0;
}
