import { sql } from '../../sql/template';
import type { AccountReview, Reader } from '../catalog';

const FOR_READING = /^(USAGE|SELECT|SHOW[ _]\w+|EXECUTE|PROCESS|REPLICATION CLIENT|(BINLOG|SLAVE|REPLICA) MONITOR)$/;

export async function reviewAccount(reader: Reader): Promise<AccountReview> {
  // Only the rights are kept: on MariaDB a line ends with the password's hash.
  const grants = await reader.select<Record<string, string>>(sql`SHOW GRANTS`);
  const excess = grants.flatMap((row) => {
    const [, list = '', target] = /^GRANT (.+?) ON (.+?) TO /.exec(Object.values(row)[0] ?? '') ?? [];
    const rights = list.replace(/ \(.*?\)/g, '').split(/, ?/);
    const beyond = rights.filter((right) => right && !FOR_READING.test(right));
    const more = beyond.length > 6 ? ` and ${beyond.length - 6} more` : '';
    return beyond.length > 0 ? `holds ${beyond.slice(0, 6).join(', ')}${more} on ${target}` : [];
  });
  const { dialect, database } = reader.server;
  return {
    excess,
    readOnlyAccount: [
      "CREATE USER 'sluice_reader'@'%' IDENTIFIED BY '<choose one>';",
      `GRANT SELECT, SHOW VIEW ON ${database === undefined ? '<database>' : dialect.displayName(database)}.* TO 'sluice_reader'@'%';`,
    ],
  };
}
