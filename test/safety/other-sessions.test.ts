import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { withoutLiterals } from '../../src/sql/literals';
import { serve } from '../clients/mcp';
import { eventually } from '../servers/process';
import { needs } from '../servers/programs';
import { SQL_ENGINES, startSqlServer } from '../servers/sql-servers';

const MASKED = '[masked]';
const WAITING = "UPDATE cards /* don't */ SET holder = 'leak', cvv = 5550100 WHERE code = 'leak-1' AND 1 = 1";
/** The number has to stand alone, because a timer in picoseconds can hold its digits. */
const VALUES = /leak|6c65616b|\b5550100\b/i;
const SHAPE = 'UPDATE cards /* ? */ SET holder = ?, cvv = ? WHERE code = ? AND 1 = 1';
const ROLE = "CREATE ROLE watcher LOGIN PASSWORD 'leak' IN ROLE pg_monitor";
const ROLE_SHAPE = 'CREATE ROLE watcher LOGIN PASSWORD ? IN ROLE pg_monitor';

/** Each statement with a value that it must show. */
const SOURCES = {
  postgres: {
    'SELECT * FROM pg_stat_activity': SHAPE,
    'SELECT left(query, 43) FROM pg_stat_activity': SHAPE.slice(0, 35),
    'SELECT q FROM (SELECT query::text AS q FROM pg_stat_activity) a': SHAPE,
    'SELECT substr(query, 40) FROM pg_stat_activity': MASKED,
    "SELECT left(regexp_replace(trim(query), '\\s+', ' ', 'g'), 43) FROM pg_stat_activity": SHAPE.slice(0, 35),
    "SELECT regexp_replace(query, '\\s+', ' ') FROM pg_stat_activity": MASKED,
    "SELECT replace(query, '''', ' ') FROM pg_stat_activity": MASKED,
    "SELECT regexp_replace(query, '\\W+', ' ', 'g') FROM pg_stat_activity": MASKED,
    "SELECT btrim(query, 'UPDATE') FROM pg_stat_activity": MASKED,
    "SELECT coalesce(nullif(query, ''), '<idle>') FROM pg_stat_activity": SHAPE,
    "SELECT CASE WHEN length(query) > 43 THEN left(query, 43) || '..' ELSE query END FROM pg_stat_activity": SHAPE.slice(0, 35),
    'SELECT max(query) FROM pg_stat_activity GROUP BY pid': SHAPE,
    "SELECT '\"' || query FROM pg_stat_activity": MASKED,
    "SELECT query || '{a}'::text[] FROM pg_stat_activity": MASKED,
    'SELECT coalesce(query, state) FROM pg_stat_activity': MASKED,
    "SELECT to_jsonb(a)->'query' FROM pg_stat_activity a": MASKED,
    'SELECT ARRAY[query] FROM pg_stat_activity': MASKED,
    'SELECT to_jsonb(a) FROM pg_stat_activity a': MASKED,
    'SELECT * FROM pg_stat_get_activity(NULL)': SHAPE,
    'SELECT state FROM pg_stat_get_activity(NULL)': 'active',
    'SELECT f FROM pg_stat_get_activity(NULL) t (a, b, c, d, e, f)': SHAPE,
    'SELECT pg_stat_get_activity(NULL)': MASKED,
    'SELECT pg_stat_get_backend_activity(id) FROM pg_stat_get_backend_idset() id': SHAPE,
    'SELECT * FROM sessions': SHAPE,
    'SELECT * FROM pg_stat_statements': ROLE_SHAPE,
    "SELECT calls FROM pg_stat_statements WHERE query LIKE 'CREATE ROLE%'": 1,
    'SELECT query FROM pg_stat_statements(true)': ROLE_SHAPE,
    'SELECT e FROM pg_stat_statements(true) s (a, b, c, query, e)': ROLE_SHAPE,
  },
  mysql: {
    'SHOW FULL PROCESSLIST': SHAPE,
    'SELECT * FROM information_schema.processlist': SHAPE,
    'SELECT left(info, 43) FROM information_schema.processlist': SHAPE.slice(0, 35),
    'SELECT substring(info FROM 1 FOR 43) FROM information_schema.processlist': SHAPE.slice(0, 35),
    "SELECT regexp_replace(trim(info), '\\\\s+', ' ') FROM information_schema.processlist": SHAPE,
    "SELECT ifnull(info, ''), length(info) FROM information_schema.processlist": SHAPE,
    "SELECT IF(command = 'Query', coalesce(info, ''), NULL) FROM information_schema.processlist": SHAPE,
    "SELECT concat('`', info) FROM information_schema.processlist": MASKED,
    'SELECT substr(info, 40) FROM information_schema.processlist': MASKED,
    'SELECT * FROM sessions': SHAPE,
    'SELECT * FROM information_schema.innodb_trx': SHAPE,
    'SELECT * FROM performance_schema.threads': SHAPE,
    'SELECT * FROM performance_schema.events_statements_current': SHAPE,
    'SELECT * FROM performance_schema.events_statements_summary_by_digest ORDER BY last_seen DESC': 'shop',
    'SELECT * FROM performance_schema.prepared_statements_instances': 'SELECT ?',
    'SELECT * FROM performance_schema.user_variables_by_thread': MASKED,
    'SELECT current_statement FROM sys.x$session': SHAPE,
    'SELECT current_statement FROM sys.processlist': 'UPDATE cards /* ? */ SET h ...',
    'SELECT waiting_query FROM sys.x$innodb_lock_waits': SHAPE,
    "SELECT * FROM mysql.slow_log WHERE sql_text LIKE 'SET @v%'": 'SET @v = ?',
    "SELECT convert(sql_text USING utf8mb4) FROM mysql.slow_log WHERE sql_text LIKE 'SET @v%'": 'SET @v = ?',
    "SELECT * FROM logged WHERE argument LIKE 'SET @v%'": 'SET @v = ?',
  },
};

for (const engine of SQL_ENGINES) {
  describe(`other sessions' statements on ${engine}`, needs(engine), () => {
    const postgres = engine === 'postgres';
    let server, sluice, holder, waiter, waiting;
    before(async () => {
      const options = { settings: { shared_preload_libraries: 'pg_stat_statements' }, flags: ['--performance-schema=ON'] };
      server = await startSqlServer(engine, options);
      await server.admin(`CREATE TABLE cards (code varchar(9) PRIMARY KEY, holder text, cvv int);
        INSERT INTO cards VALUES ('leak-1', 'leak', 1)`);
      await server.admin(
        postgres
          ? `CREATE EXTENSION pg_stat_statements; ${ROLE};
            CREATE VIEW sessions AS SELECT pid, query FROM pg_stat_get_activity(NULL); GRANT SELECT ON sessions TO watcher`
          : `SET GLOBAL log_output = 'TABLE', GLOBAL general_log = 1, GLOBAL slow_query_log = 1, GLOBAL long_query_time = 0;
            UPDATE performance_schema.setup_consumers SET enabled = 'YES';
            UPDATE performance_schema.setup_instruments SET enabled = 'YES' WHERE name LIKE 'statement/%';
            CREATE VIEW sessions AS SELECT id, info FROM information_schema.processlist;
            CREATE VIEW logged AS SELECT argument FROM mysql.general_log`,
      );
      [holder, waiter] = [await server.connect(), await server.connect()];
      if (!postgres) for (const sql of [`PREPARE kept FROM "SELECT 'leak'"`, "SET @v = 'leak'"]) await holder.query(sql);
      await holder.query("BEGIN; UPDATE cards SET cvv = 2 WHERE code = 'leak-1'");
      waiting = waiter.query(WAITING);
      const waits = postgres ? 'pg_locks WHERE NOT granted' : "information_schema.innodb_trx WHERE trx_state = 'LOCK WAIT'";
      // InnoDB lists its transactions afresh only after a pause.
      await eventually(async () => (await server.admin(`SELECT 1 FROM ${waits}`)).length || pause());
      const url = postgres ? server.urlFor('watcher:leak') : server.url;
      const masks = {
        plain: undefined,
        open: { exemptColumns: ['pg_stat_activity.query', 'processlist.info'] },
        closed: { columns: ['query', 'info'] },
      };
      const connections = Object.entries(masks).map(([name, mask]) => [name, { url, access: 'read', mask }]);
      sluice = await serve({ connections: Object.fromEntries(connections) });
    });
    after(async () => {
      await holder.query('ROLLBACK');
      await waiting;
      await Promise.all([holder.end(), waiter.end()]);
      await server.stop();
    });
    const cells = async (sql, connection = 'plain') => (await sluice.rows(sql, {}, { connection })).flat();

    test('they keep their shape and lose their values', async () => {
      const wrong = [];
      for (const [sql, shown] of Object.entries(SOURCES[postgres ? 'postgres' : 'mysql'])) {
        const found = await cells(sql).catch((error) => [error.message]);
        if (!found.includes(shown) || VALUES.test(found.join())) wrong.push([sql, found.join().slice(0, 600)]);
      }
      assert.deepEqual(wrong, []);
    });

    test("InnoDB's status shows no statement's values and no locked record", { skip: postgres }, async () => {
      const [, , status] = await cells('SHOW ENGINE INNODB STATUS');
      assert.doesNotMatch(status, VALUES);
      assert.ok(status.includes(`\n${SHAPE}\n------- TRX HAS BEEN WAITING`), status);
      assert.match(status, /index PRIMARY of table `shop`.`cards`[^]*^ 0: \[masked\]$[^]*^Buffer pool size +\d{3}/m);
    });

    test('the owner can show them, or hide them whole', async () => {
      const sql = postgres ? 'SELECT query FROM pg_stat_activity' : 'SHOW FULL PROCESSLIST';
      assert.ok((await cells(sql, 'open')).some((cell) => String(cell).includes('5550100')));
      assert.doesNotMatch((await cells(sql, 'closed')).join(), /UPDATE/);
      const { metadata } = await sluice.envelope('db_query.execute_query', { sql }, { connection: 'plain' });
      assert.deepEqual(metadata.masked, [postgres ? 'values in query' : 'values in Info']);
    });
  });
}

const pause = () => new Promise((resolve) => setTimeout(resolve, 150, false));

test('literals are hidden however a statement quotes them', () => {
  const postgres = {
    [`SELECT "it's", 'a''b', E'c\\'d', $$e'f$$, $t$g$$h$t$, $1, t1.c100 LIMIT 10`]: `SELECT "it's", ?, ?, ?, ?, $1, t1.c100 LIMIT 10`,
    "SELECT 123, 1.5, 0x6c65, 'cut sho": 'SELECT ?, ?, ?, ?',
    "/* nightly job */ SELECT -- it's ada@example.test\n'a'": '/* nightly job */ SELECT /* ? */\n?',
    "SELECT /* a /* b */ it's */ 'c'": 'SELECT /* a /* b */ ...',
    "SELECT 'a\\', 'b'": 'SELECT ? ...',
  };
  const mysql = {
    "SELECT `it's`, \"a\", 'b\\\\c', x'6c' # it's\n, 'd'": "SELECT `it's`, ?, ?, x? /* ? */\n, ?",
    "SELECT /*!80000 'a' */ 'O\\'Neil', 'b'": 'SELECT /*!? ? */ ? ...',
    "UPDATE t SET a = 'beginning ... end' WHERE b = 'c'": 'UPDATE t SET a = ?',
  };
  for (const [cases, isPostgres] of [
    [postgres, true],
    [mysql, false],
  ])
    for (const [sql, shape] of Object.entries(cases)) assert.equal(withoutLiterals(sql, isPostgres), shape);
});
