import { ENGINE_NOT_SUPPORTED } from '../../errors/reasons/connections';
import { SluiceError } from '../../errors/sluice-error';
import { sql, type Sql } from '../../sql/template';
import { onlyInternalCatalog, type Catalog, type Reader } from '../catalog';
import { unlessRefused } from '../refusals';
import { asRecord, infoFields } from './replies';

async function noTables(): Promise<never> {
  throw new SluiceError(ENGINE_NOT_SUPPORTED, 'Redis has keys, not tables.', { hint: 'db_catalog.scan_keys lists them.' });
}

const valueOf = async (reader: Reader, command: Sql) =>
  (await unlessRefused(reader.select<{ value: string }>(command)))?.[0]?.value;

export const redisCatalog: Catalog = {
  catalogs: onlyInternalCatalog,

  /** The connection's own, and the others that hold keys. */
  async databases(reader) {
    const used = Object.keys(infoFields((await valueOf(reader, sql`INFO keyspace`)) ?? '')).map((name) => name.slice(2));
    return [...new Set([reader.server.database!, ...used])];
  },

  tables: noTables,
  candidates: noTables,
  describe: noTables,
  partitions: noTables,
  schemaVersion: noTables,

  /** Only an administrator may read ACL rules, even its own. */
  async reviewAccount(reader) {
    const rules = await valueOf(reader, sql`ACL GETUSER ${reader.server.user}`);
    return {
      excess: rules ? [`can run administrative commands (its rules are ${asRecord(JSON.parse(rules)).commands})`] : [],
      unreviewed: !rules,
      readOnlyAccount: [
        'ACL SETUSER sluice_reader on ><choose one> ~* -@all +@read -keys +ping +select +info +cluster|slots +asking',
      ],
    };
  },
};
