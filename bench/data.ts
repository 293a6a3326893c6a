import { createConnection } from 'mysql2/promise';

export const BIG_ROWS = 2_000_000;
export const TABLES = 2000;

/** Server settings under which the data fits in memory and loads quickly. */
export const ROOMY = {
  flags: [
    '--innodb-buffer-pool-size=1G',
    '--innodb-redo-log-capacity=1G',
    '--innodb-flush-log-at-trx-commit=0',
    '--innodb-file-per-table=OFF',
  ],
  settings: { shared_buffers: '512MB', max_locks_per_transaction: 1024 },
};

const AREAS = 'sales billing stock people support marketing finance shipping legal research'.split(' ');
const THINGS = `account address asset batch booking budget campaign carrier claim contract coupon course delivery device discount
  document employee expense feedback forecast grant incident invoice lead lease licence location meeting member message
  offer parcel partner payment permit plan policy project quote rating receipt refund region route shift supplier survey task
  ticket vendor`.split(/\s+/);
/** Words to search for. One table in fifty has each in its name. */
export const WORD = 'invoice';
export const wordFor = (round) => THINGS.at(round % THINGS.length);
const KINDS = ['', '_history', '_line', '_summary'];

export const tableName = (index) =>
  `${AREAS[index % 10]}_${THINGS[Math.floor(index / 10) % 50]}${KINDS[Math.floor(index / 500) % 4]}${index < TABLES ? '' : `_${index}`}`;

const COLUMNS = `id bigint PRIMARY KEY, customer_id int NOT NULL, product_id int NOT NULL, status varchar(16) NOT NULL,
  country char(2) NOT NULL, quantity int NOT NULL, price decimal(10, 2) NOT NULL, discount double precision, gift boolean NOT NULL,
  note varchar(80), ordered_on date NOT NULL, created_at timestamp NULL`;

/** `big`: twelve columns and two million rows. */
export async function createBigTable(server) {
  const postgres = server.engine === 'postgres';
  const digits = `(SELECT 0 AS d ${[1, 2, 3, 4, 5, 6, 7, 8, 9].map((digit) => `UNION ALL SELECT ${digit}`).join(' ')})`;
  const places = [0, 1, 2, 3, 4, 5, 6];
  const series = postgres
    ? `generate_series(1::bigint, ${BIG_ROWS}) n`
    : `(SELECT 1 + ${places.map((place) => `p${place}.d * ${10 ** place}`).join(' + ')} AS n
        FROM ${places.map((place) => `${digits} p${place}`).join(', ')} WHERE p6.d < ${BIG_ROWS / 1e6} ORDER BY n) series`;
  const after = (start, count, unit) =>
    postgres ? `${start} + ${count} * INTERVAL '1 ${unit}'` : `${start} + INTERVAL ${count} ${unit}`;
  await server.admin(`CREATE TABLE big (${COLUMNS});
    INSERT INTO big SELECT n, n * 7919 % 50000, n * 31 % 900, CASE n % 3 WHEN 0 THEN 'shipped' WHEN 1 THEN 'paid' ELSE 'new' END,
      substr('DEUSGBFRJPCNBRIN', CAST(1 + n % 8 * 2 AS ${postgres ? 'int' : 'SIGNED'}), 2), 1 + n % 9, n * 104729 % 99991 / 100.0, n % 20 / 100.0,
      n % 11 = 0, CASE WHEN n % 4 > 0 THEN concat('leave the parcel at door ', n % 97) END,
      ${after("DATE '2024-01-01'", '(n % 365)', 'day')}, ${after("TIMESTAMP '2024-01-01 00:00:00'", '(n * 13)', 'second')}
    FROM ${series}`);
  await server.admin(postgres ? 'VACUUM ANALYZE big' : 'ANALYZE TABLE big');
}

/** Commented tables of eight columns, each with a foreign key. */
export async function createManyTables(server, count = TABLES) {
  const statements = Array.from({ length: count }, (_, index) => {
    const name = tableName(index);
    const comment = `'Records of each ${name.replaceAll('_', ' ')}, kept by the ${AREAS[index % 10]} team'`;
    const parent = index < 10 ? '' : `, FOREIGN KEY (parent_id) REFERENCES ${tableName(index - 10)} (id)`;
    const create = `CREATE TABLE ${name} (id int PRIMARY KEY, parent_id int, title varchar(80) NOT NULL, state varchar(16),
      amount decimal(12, 2), owner_id int, due_on date, updated_at timestamp NULL${parent})`;
    return server.engine === 'postgres' ? `${create}; COMMENT ON TABLE ${name} IS ${comment}` : `${create} COMMENT ${comment}`;
  });
  for (let from = 0; from < count; from += 200) await server.admin(statements.slice(from, from + 200).join(';'));
}

/** Contestants connect as an ordinary reader. Gives its URL. */
export async function createReader(server) {
  await server.admin(
    server.engine === 'postgres'
      ? "CREATE ROLE reader LOGIN PASSWORD 'bench-reader' IN ROLE pg_read_all_data"
      : "CREATE USER reader IDENTIFIED BY 'bench-reader'; GRANT SELECT, SHOW VIEW ON shop.* TO reader",
  );
  const url = server.urlFor('reader:bench-reader');
  // Without TLS, the peers can sign in to MySQL only once it has cached the account's password.
  if (server.engine === 'mysql') await (await createConnection({ uri: url, allowPublicKeyRetrieval: true })).end();
  return url;
}

/** About 4 KB of SQL, with little work behind it. */
export const WAREHOUSE_QUERY = `WITH recent AS (SELECT * FROM big WHERE id <= 20)
SELECT r.country, ${Array.from({ length: 38 }, (_, n) => `sum(CASE WHEN r.quantity > ${n % 9} AND r.status <> 'new' THEN round(r.price * (1 + ${n}), 2) ELSE 0 END) AS measure_${n}`).join(',\n  ')}
FROM recent r JOIN recent other ON other.id = r.id GROUP BY r.country ORDER BY r.country`;
