import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { needsEditor, startEditor } from '../clients/editor';
import { startDoris } from '../servers/doris';
import { startRedis } from '../servers/redis';

const QUERY_ID = '1b0bb22689734d31-bbe56e17c2ff21dd';

describe('Doris and Redis in the editor', needsEditor('redis'), () => {
  let editor;
  const row = (label) => editor.row('Databases', label);

  before(async () => {
    const [doris, redis] = await Promise.all([startDoris(), startRedis()]);
    await redis.admin.lines(['HSET user:1 name Ada', 'SET user:2:cart x EX 86400', 'SET session:a 1 EX 600', 'RPUSH queue a']);
    doris.profiles.set(QUERY_ID, { statement: 'SELECT note FROM orders', asked: 1 });
    const connections = { cache: { url: redis.url }, warehouse: { url: doris.url } };
    editor = await startEditor({ connections, files: { 'slow.sql': QUERY_ID } });
    await editor.command('workbench.view.extension.sluice');
  });
  after(() => editor?.close());

  test('the tree groups keys by prefix, with type and TTL', async () => {
    await row('cache').click();
    assert.match(await row('queue').textContent(), /list · no TTL/);
    assert.match(await row('user:').textContent(), /2 keys/);
    await row('user:').click();
    await row('2:').click();
    assert.match(await row('cart').textContent(), /string · TTL 24 h/);
    await editor.screenshot('redis-keys');
    await row('cache').click();
  });

  test('the tree shows catalogs', async () => {
    await row('warehouse').click();
    assert.match(await row('customers').textContent(), /People who buy/);
    await row('hive').click();
    await row('lake').click();
    await row('trips').waitFor();
    await editor.screenshot('doris-catalogs');
  });

  test('Profile Query on a query id opens its profile in the panel', async () => {
    await editor.open('slow.sql');
    await editor.startCommand('sluice.profileQuery');
    await editor.pick('warehouse');
    assert.match(await editor.webview().locator('.card', { hasText: 'orders' }).textContent(), /500/);
    await editor.screenshot('doris-profile');
  });
});
