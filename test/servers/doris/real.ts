import mysql from 'mysql2/promise';
import { SHOP } from './shop';

/** The stand-in's tables on a real cluster, in a database that is made for the run and dropped after it. */
export async function useRealDoris(address) {
  const database = `sluice_test_${process.pid}`;
  const url = Object.assign(new URL(address), { pathname: database });
  const [user, password] = [url.username || 'root', url.password].map(decodeURIComponent);
  const admin = await mysql.createConnection({ host: url.hostname, port: Number(url.port || 9030), user, password });
  await admin.query(`CREATE DATABASE ${database}`);
  await admin.query(`USE ${database}`);
  for (const name of ['customers', 'orders']) {
    const { columns, rows, clauses, comment, indexes = [] } = SHOP[`internal.shop.${name}`];
    const list = [
      ...columns.map(([column, , type, remark = '']) => `${column} ${type} COMMENT '${remark}'`),
      ...indexes.map(([index, column, type, properties]) => `INDEX ${index} (${column}) USING ${type} PROPERTIES ${properties}`),
    ];
    const layout = clauses.replace('\nDISTRIBUTED', comment ? `\nCOMMENT '${comment}'$&` : '$&');
    await admin.query(`CREATE TABLE ${name} (${list.join(', ')}) ${layout}`);
    await admin.query(`INSERT INTO ${name} VALUES ?`, [rows]);
  }
  await admin.query('CREATE VIEW big_orders AS SELECT id FROM orders WHERE id = 500');
  await admin.query('CREATE VIEW slow AS SELECT sum(number) AS total FROM numbers("number" = "100000000000")');
  return { url: url.href, stop: () => admin.query(`DROP DATABASE ${database} FORCE`).finally(() => admin.end()) };
}
