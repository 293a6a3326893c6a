import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { serve } from '../clients/mcp';
import { startProxy } from '../servers/proxy';
import { describeOnEngines } from '../servers/sql-servers';

describeOnEngines('db_catalog', (server) => {
  const postgres = server.engine === 'postgres';
  const quoted = (name) => (postgres ? `"${name}"` : `\`${name}\``);
  const commented = (name, columns, comment) =>
    postgres
      ? `CREATE TABLE ${quoted(name)} (${columns}); COMMENT ON TABLE ${quoted(name)} IS '${comment}'`
      : `CREATE TABLE ${quoted(name)} (${columns}) COMMENT '${comment}'`;
  const names = async (child, args) => (await sluice.data(`db_catalog.${child}`, args)).items.map((item) => item.name);
  const context = (question, args) => sluice.data('db_catalog.get_schema_context', { question, ...args });
  let sluice;

  before(async () => {
    await server.admin('CREATE DATABASE ' + quoted('my-db'));
    await server.admin(`CREATE TABLE ${quoted('Odd.Name (1)')} (${quoted('__proto__')} int)`, 'my-db');
    await server.admin(
      [
        commented('t_ship', 'id int PRIMARY KEY, order_id int, FOREIGN KEY (order_id) REFERENCES orders (id)', '物流配送记录'),
        commented('warehouseCategories', 'id int', 'Shelves\n# 0 rows'),
        'CREATE TABLE carriers (id int PRIMARY KEY, ship_id int, FOREIGN KEY (ship_id) REFERENCES t_ship (id))',
        postgres
          ? `CREATE TABLE events (id int) PARTITION BY RANGE (id); CREATE TABLE p0 PARTITION OF events FOR VALUES FROM (0) TO (10);
             CREATE TABLE p1 PARTITION OF events FOR VALUES FROM (10) TO (20)`
          : 'CREATE TABLE events (id int) PARTITION BY RANGE (id) (PARTITION p0 VALUES LESS THAN (10), PARTITION p1 VALUES LESS THAN (20))',
        'INSERT INTO events VALUES (1), (2), (11)',
        postgres ? 'ANALYZE' : 'ANALYZE TABLE events',
      ].join(';'),
    );
    sluice = await serve({ url: server.url });
  });

  test('lists are filtered, sorted and paged', async () => {
    assert.deepEqual(await names('list_catalogs'), ['internal']);
    assert.deepEqual(await names('list_databases', { pattern: '[ms][yh][-o]*' }), ['my-db', 'shop']);
    assert.deepEqual(await names('list_tables', { types: ['view'] }), ['paid_orders']);
    assert.deepEqual(await names('list_tables', { database: 'my-db', pattern: '*(?)' }), ['Odd.Name (1)']);
    assert.deepEqual(await names('list_tables', { pattern: 'C*' }), []);

    const first = await sluice.data('db_catalog.list_tables', { pattern: 'c*', limit: 2 });
    assert.deepEqual([first.items.map(({ name }) => name), first.truncated], [['carriers', 'change_log'], true]);
    assert.deepEqual(await names('list_tables', { pattern: 'c*', limit: 2, page: first.next_cursor }), ['customers']);
    assert.deepEqual(await names('list_tables', { pattern: 'c*', limit: 2, page: 2 }), ['customers']);
    assert.equal(
      (await sluice.error('db_catalog.list_tables', { page: first.next_cursor })).reason_code,
      'CATALOG_ARGUMENT_INVALID',
    );
    assert.equal((await sluice.error('db_catalog.list_tables', { database: 'nowhere' })).reason_code, 'CATALOG_OBJECT_NOT_FOUND');
  });

  test("a table's context has its columns, keys and indexes", async () => {
    const { schema, indexes, basic } = await sluice.data('db_catalog.get_table_context', {
      table: postgres ? 'public.ORDERS' : 'shop.`orders`',
    });
    const columns = schema.data.columns.map((column) => [column.column_name, column.key, column.is_nullable]);
    assert.deepEqual(columns.slice(0, 2).concat([columns[4]]), [
      ['id', 'PRI', false],
      ['customer_id', 'MUL', false],
      ['note', postgres ? '' : 'MUL', true],
    ]);
    assert.deepEqual(schema.data.columns[2].enum_values, ['new', 'paid', 'shipped']);
    assert.deepEqual(
      schema.data.foreign_keys.map((key) => [key.columns, key.references, key.referenced_columns]),
      [[['customer_id'], 'customers', ['id']]],
    );
    assert.deepEqual(indexes.data.items.find(({ name }) => name === 'orders_by_customer').columns, ['customer_id']);
    assert.ok(basic.data.data_size_bytes > 0);

    const odd = await sluice.data('db_catalog.get_table_context', {
      database: 'my-db',
      table: 'Odd.Name (1)',
      sections: ['comments'],
    });
    assert.deepEqual([Object.keys(odd), Object.keys(odd.comments.data.columns)], [['schema', 'comments'], ['__proto__']]);
    assert.match((await sluice.error('db_catalog.get_table_context', { table: "order'; --" })).message, /No table/);
    assert.match((await sluice.error('db_catalog.get_table_context', { table: 'order' })).message, /Nearest tables: orders/);
  });

  test('a size adds up its partitions', async () => {
    const size = await sluice.data('db_catalog.get_table_size', { table: 'events', include_partitions: true });
    assert.deepEqual(
      [size.row_count, size.partitions.map(({ name, row_count }) => [name, row_count])],
      [
        3,
        [
          ['p0', 2],
          ['p1', 1],
        ],
      ],
    );
    assert.equal(size.data_size_bytes, size.partitions[0].data_size_bytes + size.partitions[1].data_size_bytes);
  });

  test('the schema context ranks by names and comments, and gives the joins', async () => {
    assert.equal((await context('配送情况如何')).tables[0], 't_ship');
    assert.match((await context('warehouse category')).tables[0], /warehouseCategories/);
    assert.match((await context('shelf')).context, /-- Shelves\\n# 0 rows\n/);
    const bridged = await context('Which carrier serves each customer?');
    assert.match(bridged.context, /join carriers.ship_id = t_ship.id/);
    assert.match(bridged.context, /join t_ship.order_id = orders.id/);
    assert.match(bridged.context, /status enum\('new','paid','shipped'\)/);
    for (const max_chars of [200, 300, 500]) assert.ok((await context('id', { max_chars })).context.length <= max_chars);
    assert.match((await context('zzzz')).context, /No table matches/);
  });

  test('the schema context sees each change at once', async () => {
    for (const [change, word] of [
      ['CREATE TABLE penguins (id int)', 'penguin'],
      ['ALTER TABLE penguins RENAME COLUMN id TO flipper', 'flippers'],
      [postgres ? "COMMENT ON TABLE penguins IS 'antarctic'" : "ALTER TABLE penguins COMMENT 'antarctic'", 'antarctic'],
    ]) {
      assert.equal((await context(word)).matched_tables, 0);
      await server.admin(change);
      assert.equal((await context(word)).tables[0], 'penguins');
    }
    await server.admin('DROP TABLE penguins');
    assert.equal((await context('penguin')).matched_tables, 0);
  });

  test('the schema context sees a change that began before its last look', { skip: !postgres }, async (t) => {
    await server.admin('CREATE TABLE seals (id int); CREATE TABLE tally (n int)');
    const slow = await server.connect();
    t.after(() => slow.end());
    await slow.query('BEGIN; SAVEPOINT inside; ALTER TABLE seals RENAME COLUMN id TO whisker');
    await server.admin('CREATE TABLE later (id int)');
    const fresh = await serve({ url: server.url });
    const found = async () => (await fresh.data('db_catalog.get_schema_context', { question: 'whisker' })).matched_tables;
    assert.equal(await found(), 0);
    await server.admin('INSERT INTO tally VALUES (1)');
    assert.equal(await found(), 0);
    await slow.query('COMMIT');
    assert.equal(await found(), 1);
    await server.admin('ALTER TABLE seals DROP COLUMN whisker');
    assert.equal(await found(), 0);
    await server.admin('DROP TABLE seals, tally, later');
  });

  test("another session's temporary tables do not have the schema read again", { skip: !postgres }, async (t) => {
    let received = '';
    const proxy = await startProxy(server.port, { rewrite: (chunk) => ((received += chunk), chunk) });
    const [fresh, other] = await Promise.all([serve({ url: proxy.urlFor(server.url) }), server.connect()]);
    t.after(() => other.end());
    async function readsAgainAfter(change) {
      received = '';
      await other.query(change);
      await fresh.data('db_catalog.get_schema_context', { question: 'orders' });
      return received.includes('carriers');
    }
    assert.equal(await readsAgainAfter('CREATE TABLE kept (id int)'), true);
    assert.equal(await readsAgainAfter('CREATE TEMP TABLE scratch (id serial PRIMARY KEY, note text)'), false);
    assert.equal(await readsAgainAfter('DROP TABLE scratch'), false);
    for (const change of ['CREATE UNIQUE INDEX only_one ON kept (id)', 'DROP INDEX only_one', 'DROP TABLE kept'])
      assert.equal(await readsAgainAfter(change), true, change);
  });

  test('a long comment is not cut inside a character', { skip: !postgres }, async () => {
    await server.admin(commented('moods', 'id int', '😀'.repeat(100)));
    assert.match((await context('moods')).context, /^moods .*-- 😀{79}…$/mu);
    await server.admin('DROP TABLE moods');
  });

  test('schemas are told apart, never guessed', { skip: !postgres }, async () => {
    await server.admin(`CREATE SCHEMA a; CREATE SCHEMA b; CREATE TABLE a.twin (x int); CREATE TABLE b.twin (y int);
      CREATE TABLE a.orders AS SELECT 'from a' AS origin`);
    assert.match((await sluice.error('db_catalog.get_table_context', { table: 'twin' })).message, /Pass one of: a.twin, b.twin/);
    assert.equal(
      (await sluice.data('db_catalog.get_table_context', { table: 'twin', schema: 'b' })).schema.data.columns[0].column_name,
      'y',
    );
    assert.deepEqual(await sluice.rows('SELECT * FROM orders', { schema: 'a' }), [['from a']]);
    assert.equal((await sluice.queryError('SELECT * FROM orders', { schema: 'c' })).reason_code, 'QUERY_OBJECT_NOT_FOUND');
  });

  test('the read-only account that is suggested works, and is not flagged', async () => {
    const { account, patch_certification } = await sluice.data('db_cluster.get_runtime_capabilities');
    assert.deepEqual([account.overprivileged, patch_certification.certified], [true, true]);
    await server.admin(account.read_only_account.join('\n').replace('<choose one>', 'chosen-one'));
    const reader = await serve({ url: server.urlFor('sluice_reader:chosen-one') });
    assert.equal((await reader.data('db_cluster.get_runtime_capabilities')).account.overprivileged, false);
    assert.deepEqual(await reader.rows('SELECT count(*) FROM orders'), [[3]]);
    assert.ok((await reader.envelope('db_catalog')).children.slice(0, 7).every(({ availability }) => availability.callable));
  });

  test('an account sees only the tables that it may read', async () => {
    await server.admin(`${postgres ? "CREATE ROLE narrow LOGIN PASSWORD 'narrow-one'" : "CREATE USER narrow IDENTIFIED BY 'narrow-one'"};
      GRANT SELECT ON carriers TO narrow`);
    const narrow = await serve({ url: server.urlFor('narrow:narrow-one') });
    assert.deepEqual(
      (await narrow.data('db_catalog.list_tables')).items.map(({ name }) => name),
      ['carriers'],
    );
    assert.deepEqual((await narrow.data('db_catalog.get_schema_context', { question: 'orders carriers' })).tables, ['carriers']);
    assert.equal((await narrow.queryError('SELECT id FROM orders')).reason_code, 'QUERY_PERMISSION_DENIED');
  });
});
