import assert from 'node:assert/strict';
import { before, describe, test } from 'node:test';
import { serve } from '../clients/mcp';
import { needs } from '../servers/programs';
import { startRedis, startRedisCluster } from '../servers/redis';

describe('connecting to Redis', needs('redis', 'openssl'), () => {
  let plain, cluster, sluice;
  before(async () => {
    [plain, cluster] = await Promise.all([startRedis(), startRedisCluster({ tls: true })]);
    for (const { admin } of [plain, ...cluster.nodes])
      await admin('ACL', 'SETUSER', 'reader', 'on', '>s3cret-pw', '~*', '+@read');
    const urls = {
      plain: plain.url,
      reader: plain.urlFor('reader:s3cret-pw'),
      wrongPassword: plain.urlFor('reader:nope'),
      wrongDatabase: `${plain.url}/99`,
      cluster: cluster.url,
      clusterReader: cluster.urlFor('reader:s3cret-pw'),
      untrusted: cluster.url.split('?')[0],
      withoutTls: `redis://127.0.0.1:${cluster.port}`,
    };
    sluice = await serve({
      connections: Object.fromEntries(Object.entries(urls).map(([name, url]) => [name, { url, access: 'read' }])),
    });
  });
  const CAPABILITIES = 'db_cluster.get_runtime_capabilities';

  test('the server, its mode and the account are reported', async () => {
    const found = await sluice.data(CAPABILITIES, {}, { connection: 'plain' });
    assert.deepEqual([found.engine, found.deployment_mode, found.account.overprivileged], ['redis', 'primary', true]);
    assert.ok((await plain.admin('INFO', 'server')).includes(`redis_version:${found.versions.server}`));
    assert.equal((await sluice.data(CAPABILITIES, {}, { connection: 'cluster' })).deployment_mode, 'cluster');
  });

  test('an ACL user needs nothing but reads', async () => {
    for (const connection of ['reader', 'clusterReader']) {
      assert.equal((await sluice.availability(CAPABILITIES, { connection })).status, 'available');
      assert.equal((await sluice.data(CAPABILITIES, {}, { connection })).account.overprivileged, false);
    }
  });

  test('a failure names its cause', async () => {
    const causes = { wrongPassword: 'password', wrongDatabase: 'database', untrusted: 'tls', withoutTls: 'tls' };
    for (const [connection, cause] of Object.entries(causes)) {
      assert.equal((await sluice.error(CAPABILITIES, {}, { connection })).cause, cause, connection);
    }
  });

  test('SQL children have no meaning', async () => {
    assert.equal((await sluice.queryError('SELECT 1', {}, { connection: 'plain' })).reason_code, 'ENGINE_NOT_SUPPORTED');
  });
});
