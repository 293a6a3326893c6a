/** Tables large enough for a planner to go wrong on, each with a healthy way to ask the same thing. */
export function createSlowShop(server) {
  const postgres = server.engine === 'postgres';
  const digits = 'SELECT 0 AS d' + [1, 2, 3, 4, 5, 6, 7, 8, 9].map((digit) => ` UNION ALL SELECT ${digit}`).join('');
  const analyze = (...tables) => tables.map((table) => `ANALYZE ${postgres ? '' : 'TABLE'} ${table};`).join(' ');
  const years = [0, 1, 2, 3];
  const partition = (n) => `CREATE TABLE visits_${n} PARTITION OF visits FOR VALUES FROM (${n}) TO (${n + 1})`;
  const partitioned = postgres
    ? `PARTITION BY RANGE (yr); ${years.map(partition).join(';')}`
    : `PARTITION BY RANGE (yr) (${years.map((n) => `PARTITION p${n} VALUES LESS THAN (${n + 1})`)})`;
  return server.admin(`
    CREATE TABLE digits AS ${digits};
    CREATE TABLE buyers (id int PRIMARY KEY, region int, name varchar(40));
    CREATE TABLE sales (id int PRIMARY KEY, buyer_id int, ticket int, code varchar(20), amount int, note varchar(80));
    CREATE TABLE visits (id int, yr int) ${partitioned};
    INSERT INTO sales SELECT n, n % 2000, n, concat('', n), n % 97,
        concat((n * 7919) % 60013, ' sold over the counter, paid in full')
      FROM (SELECT a.d + 10 * b.d + 100 * c.d + 1000 * e.d + 10000 * f.d AS n
        FROM digits a, digits b, digits c, digits e, digits f WHERE f.d < 6) numbers;
    INSERT INTO buyers SELECT id, id % 10, concat('buyer ', id) FROM sales WHERE id < 2000;
    INSERT INTO visits SELECT id, id % 4 FROM sales;
    CREATE TABLE shelves AS SELECT id FROM sales WHERE id < 100;
    CREATE INDEX sales_code ON sales (code);
    CREATE INDEX sales_buyer ON sales (buyer_id);
    ${analyze('sales', 'buyers', 'visits', 'digits', 'shelves')}`);
}
