import assert from 'node:assert/strict';
import { test } from 'node:test';
import { servicesIn } from '../../src/runtime/connections/discovery/compose-file';
import { connectionsIn } from '../../src/runtime/connections/discovery/env-file';
import { parseUrl } from '../../src/runtime/connections/url';
import { readVariables } from '../../src/runtime/files/dotenv';

const listed = (found) => found.map(({ name, url, password }) => [name, url, password].filter(Boolean).join(' '));

test('a .env file offers its URLs and its families of variables, however it was saved', async () => {
  const lines = [
    'export SECRET = "p@ss$word" # quoted',
    'DATABASE_URL=postgresql+psycopg2://app:${SECRET}@localhost:5433/shop?sslmode=disable',
    'SPRING_DATASOURCE_URL=jdbc:mysql://localhost/crm?useSSL=false',
    ...['SPRING_DATASOURCE_USERNAME=spring', 'SPRING_DATASOURCE_PASSWORD=boot'],
    ...['DB_CONNECTION=pgsql', 'DB_HOST=127.0.0.1', 'DB_DATABASE=my app', 'DB_USERNAME=sail', 'DB_PASSWORD=0123'],
    ...[
      'PGHOST=localhost',
      'PGUSER=me',
      'REDIS_HOST=localhost',
      'REDIS_PASSWORD=null',
      'MAIL_HOST=localhost',
      'APP_URL=http://localhost',
    ],
    'CACHE_URL=redis://:a#b@localhost:6380 # only this is a comment',
    'SNEAKY_URL=postgres://a:${env:HOME}@localhost/a',
    '# OLD_URL=postgres://old@localhost/old',
  ];
  for (const text of [lines.join('\n'), `\uFEFF${lines.join('  \r\n')}`]) {
    assert.deepEqual(listed(connectionsIn(await readVariables(text))), [
      'DATABASE_URL postgresql://app@localhost:5433/shop?sslmode=disable p@ss$word',
      'SPRING_DATASOURCE_URL mysql://spring@localhost/crm?ssl-mode=DISABLED boot',
      'DB_HOST postgres://sail@127.0.0.1/my%20app 0123',
      'PGHOST postgres://me@localhost',
      'REDIS_HOST redis://localhost',
      'CACHE_URL redis://localhost:6380 a#b',
    ]);
  }
});

test('a compose file offers the databases that publish a port', async () => {
  const compose = `
x-common: &common
  image: postgis/postgis:16
services:
  db:
    <<: *common
    ports: ["\${DB_PORT:-5432}:5432"]
    environment: { POSTGRES_USER: shop, POSTGRES_PASSWORD: 0123 }
  crm:
    image: mariadb:11
    env_file: crm.env
    environment: [MARIADB_DATABASE=crm, MARIADB_ROOT_PASSWORD]
    ports: [{ target: 3306, published: 13306, host_ip: 127.0.0.1 }]
  cache:
    image: redis:7
    command: [redis-server, --requirepass, "a$$b"]
    ports: [8001:8001, "0.0.0.0:6380:6379/tcp"]
  private: { image: mysql }
  exporter: { image: postgres-exporter, ports: [9187:9187] }
  web: { build: . }`;
  const beside = { '.env': 'DB_PORT=15432\nMARIADB_ROOT_PASSWORD=root-word', 'crm.env': 'TZ=UTC' };
  assert.deepEqual(listed(await servicesIn(compose, async (name) => beside[name])), [
    'db postgres://shop@localhost:15432/shop 0123',
    'crm mariadb://root@127.0.0.1:13306/crm root-word',
    'cache redis://localhost:6380 a$b',
  ]);
  await assert.rejects(
    servicesIn('services:\n\tdb: hunter2', async () => ''),
    { message: 'line 2, column 1 is not valid YAML.' },
  );
});

test('JDBC URLs mean what they mean to their drivers', () => {
  const cases = {
    'jdbc:postgresql://db.example.com:5433/shop?user=me@corp&password=a%26b&ssl=true':
      'postgres me@corp a&b db.example.com 5433 shop verify-full',
    'jdbc:postgresql:shop?user=me': 'postgres me  localhost 5432 shop allow',
    'jdbc:mysql://a.example.com:3307,b.example.com/crm?user=me&useSSL=false&serverTimezone=UTC':
      'mysql me  a.example.com 3307 crm disable',
    'jdbc:mysql://me:word@db.example.com/crm?useSSL=false&sslMode=VERIFY_IDENTITY':
      'mysql me word db.example.com 3306 crm verify-full',
    'JDBC:mariadb:sequential://db.example.com/crm?user=me&sslMode=trust': 'mariadb me  db.example.com 3306 crm require',
  };
  for (const [url, expected] of Object.entries(cases)) {
    const { scheme, user, password, host, port, database, tls } = parseUrl(url);
    assert.equal([scheme, user, password, host, port, database, tls.mode].join(' '), expected);
  }
  assert.equal(parseUrl('jdbc:postgresql://localhost/shop?currentSchema=sales').options.options, '-csearch_path=sales');
  assert.throws(() => parseUrl('jdbc:oracle:thin:@localhost:1521/x'), /JDBC driver that Sluice does not know/);
});
