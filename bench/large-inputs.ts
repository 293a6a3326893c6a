import { createManyTables } from './data';

const range = (count, text) => Array.from({ length: count }, (_, n) => text(n));

export const MEBIBYTE_STATEMENT = `SELECT id FROM orders WHERE id IN (${range(140_000, (n) => n + 100_000)})`;

export const SQL_FILES = {
  'long.sql': range(5000, (n) => `SELECT w.c${n % 999} FROM wide w WHERE w.note <> 'a; b'; -- ${n}\n`).join(''),
  'mebibyte.sql': MEBIBYTE_STATEMENT,
};

/** What the children for search, documents and streams need. */
export async function createSearchable(server) {
  if (server.engine === 'redis') return server.admin('XGROUP', 'CREATE', 'events', 'readers', '0', 'MKSTREAM');
  const postgres = server.engine === 'postgres';
  const rows = range(1000, (n) => `(${n}, 'tea number ${n}', '{"n": ${n}}'${postgres ? `, '[${n % 7},${n % 11},${n}]'` : ''})`);
  await server.admin(
    postgres
      ? `CREATE TABLE articles (id int PRIMARY KEY, body text, doc jsonb, embedding vector(3));
         CREATE INDEX ON articles USING hnsw (embedding vector_l2_ops)`
      : 'CREATE TABLE articles (id int PRIMARY KEY, body text, doc json, FULLTEXT (body))',
  );
  await server.admin(`INSERT INTO articles VALUES ${rows}`);
}

/** 20,000 tables, one with 1,000 columns and one with 5,000 partitions; or a million keys. */
export async function enlarge(server) {
  if (server.engine === 'redis') return server.admin('DEBUG', 'POPULATE', 1_000_000, 'user');
  await createManyTables(server, 20_000);
  await server.admin(`CREATE TABLE wide (note varchar(20), ${range(999, (n) => `c${n} int`)});
    INSERT INTO wide VALUES ${range(1000, (row) => `('row ${row}', ${range(999, (n) => n + row)})`)}`);
  if (server.engine !== 'postgres') {
    const partitions = range(5000, (n) => `PARTITION p${n} VALUES LESS THAN (${n + 1})`);
    return server.admin(`CREATE TABLE parted (id int, note text) PARTITION BY RANGE (id) (${partitions})`);
  }
  await server.admin('CREATE TABLE parted (id int, note text) PARTITION BY RANGE (id)');
  const partitions = range(5000, (n) => `CREATE TABLE p${n} PARTITION OF parted FOR VALUES FROM (${n}) TO (${n + 1})`);
  while (partitions.length > 0) await server.admin(partitions.splice(0, 500).join(';'));
  await server.admin('ANALYZE');
}
