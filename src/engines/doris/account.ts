import { sql } from '../../sql/template';
import type { AccountReview, Reader } from '../catalog';
import { unlessRefused } from '../refusals';
import { fieldsOf } from './records';
import { scopeOf } from './tables';

const FOR_READING = /^(select|usage|show_view|cluster_usage|stage_usage)_priv$/i;

export async function reviewAccount(reader: Reader): Promise<AccountReview> {
  const [grants = {}] = (await unlessRefused(fieldsOf(reader, sql`SHOW GRANTS`))) ?? [];
  // A cell is "Admin_priv", or "internal.shop: Select_priv,Load_priv; internal.mysql: Select_priv".
  const entries = Object.entries(grants).flatMap(([column, cell]) => (column.endsWith('privs') ? cell!.split(';') : []));
  const excess = entries.flatMap((entry) => {
    const colon = entry.lastIndexOf(':');
    const beyond = (entry.slice(colon + 1).match(/\w+_priv/gi) ?? []).filter((right) => !FOR_READING.test(right));
    return beyond.length > 0 ? `holds ${beyond.join(', ')} on ${colon < 0 ? '*.*.*' : entry.slice(0, colon).trim()}` : [];
  });
  const { catalog, database } = scopeOf(reader);
  const { displayName } = reader.server.dialect;
  const target = `${displayName(catalog)}.${database === undefined ? '<database>' : displayName(database)}.*`;
  return {
    excess,
    readOnlyAccount: [
      "CREATE USER 'sluice_reader'@'%' IDENTIFIED BY '<choose one>';",
      `GRANT SELECT_PRIV ON ${target} TO 'sluice_reader'@'%';`,
    ],
  };
}
