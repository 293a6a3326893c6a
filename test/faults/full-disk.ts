import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { serve } from '../clients/mcp';
import { startProxy } from '../servers/proxy';

export const needsFullDisk = { skip: !existsSync('/dev/full') };

/** While the audit log cannot be written the server hears nothing, and half a line in it costs no later one. */
export async function assertSurvivesFullDisk(server, target, args) {
  const proxy = await startProxy(server.port);
  const sluice = await serve({ url: proxy.urlFor(server.url) });
  const path = join(sluice.home, 'audit.jsonl');
  symlinkSync('/dev/full', path);
  assert.equal((await sluice.error(target, args)).reason_code, 'AUDIT_UNAVAILABLE');
  assert.equal(proxy.connections, 0);
  rmSync(path);
  writeFileSync(path, '{"half":');
  assert.equal((await sluice.data(target, args)).row_count, 1);
  assert.equal(JSON.parse(readFileSync(path, 'utf8').split('\n')[1]).event, 'start');
  await sluice.close();
}
